"""The blended command, its limits and the safety layer."""
