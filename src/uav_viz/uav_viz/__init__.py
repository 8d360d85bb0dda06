"""Transforms and markers for rviz2, recordings and pictures."""
