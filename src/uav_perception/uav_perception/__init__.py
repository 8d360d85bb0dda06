"""Depth images to a level scan, and what a few seconds of scans tell."""
