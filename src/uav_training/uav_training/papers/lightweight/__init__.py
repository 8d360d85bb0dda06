"""The second paper's two tasks: a point that knows where the nearest obstacles are."""
