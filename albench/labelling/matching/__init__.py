"""Finds the row of the pool to which each label belongs."""
