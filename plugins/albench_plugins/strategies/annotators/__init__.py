"""Strategies that choose annotators too."""
