"""The goal --max-error: a model's labels, certified with few labels of people."""
