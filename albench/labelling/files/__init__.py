"""The files of a labelling job: the pool, the batches that go out, the labels that come back."""
