"""Observations, policy files and inference."""
