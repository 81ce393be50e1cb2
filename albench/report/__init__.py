"""Presents a study: in the terminal, as Markdown, LaTeX, CSV, JSON and HTML, and in figures."""
