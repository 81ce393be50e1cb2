"""Spreads runs over workers, and stores what they return."""
