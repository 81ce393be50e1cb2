"""Turns stored runs into summaries, tests and leaderboards. docs/statistics.md tells how."""
