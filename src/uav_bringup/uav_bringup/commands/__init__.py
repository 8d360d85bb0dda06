"""One module for each group of `uavnav` commands. Each is imported only when it runs."""
