"""Searching an area for a target whose position is unknown."""
