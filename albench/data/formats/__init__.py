"""Reads users' files, and writes chosen rows back in the same form."""
