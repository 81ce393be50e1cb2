"""Live labelling: a campaign that stays open, and the page and the tools that work on it."""
