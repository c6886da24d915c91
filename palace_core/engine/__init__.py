"""The stages from samples to a fitted model."""
