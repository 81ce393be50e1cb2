"""Strategies that match the distribution of the labelled rows to the pool's."""
