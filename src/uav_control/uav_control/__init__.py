"""Tracking a speed and yaw rate at a held altitude."""
