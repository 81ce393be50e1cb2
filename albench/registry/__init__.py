"""Finds plugins, and turns specs into components."""
