"""The defaults that several parts of albench share. The others are in `albench.options`.

A comparison's model, metrics and suite belong to the task's target: see `albench.targets`.
"""

from typing import Final

#: The strategy that runs in every comparison, and the default baseline.
RANDOM: Final = "random"
#: The strategy of ``select``.
STRATEGY: Final = "auto"
#: The model of ``select`` and of new campaigns, in the tasks that it serves.
MODEL: Final = "auto"
#: The strategy of a campaign that is a search.
SEARCHER: Final = "relevance"
#: The model of a search on a real pool.
SEARCH_MODEL: Final = "regularised_logistic"
#: The share of a campaign's batches that is drawn at random, to score the model.
HOLDOUT: Final = 0.2
#: How many tasks are kept open in Label Studio.
QUEUE: Final = 10
#: The probability with which a campaign's goal holds.
CONFIDENCE: Final = 0.95
#: What settles the rows on which annotators disagree.
AGGREGATOR: Final = "auto"
ORACLE: Final = "exact"
TASK: Final = "classification"
SCENARIO: Final = "pool"
SCALE: Final = "standard"
#: The encoder of each kind of item.
ENCODERS: Final = {"text": "tfidf", "image": "pixels", "sequence": "hmm"}
SEEDS: Final = 30
#: Where the command line writes a comparison.
OUT: Final = "albench-results"
#: The most rows that one `campaign suggest` asks a language model about.
SUGGESTED_ROWS = 1000
