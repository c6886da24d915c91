"""Scores that pick one filtration from a pool."""
