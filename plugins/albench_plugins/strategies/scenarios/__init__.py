"""Strategies for streams, searches, query synthesis and class selection."""
