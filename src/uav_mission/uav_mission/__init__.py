"""Where to go next: goal, map, route and search."""
