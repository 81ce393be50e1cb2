"""Strategies that weigh a row's informativeness against diversity, density or cost."""
