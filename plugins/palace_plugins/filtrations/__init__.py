"""Filtrations: from a sample to its persistence diagrams."""
