"""Strategies that spread the labels over the pool."""
