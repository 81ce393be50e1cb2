"""The mathematics that strategies share. No strategy is defined here."""
