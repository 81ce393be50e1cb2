"""Strategies that ask for the rows from which the model should learn most."""
