"""Persistence engines that filtrations share."""
