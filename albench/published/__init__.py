"""Open suites: their published runs, and the checks before those stand in for computed ones."""
