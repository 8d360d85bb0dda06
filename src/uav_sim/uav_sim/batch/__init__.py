"""The batch simulator: many vehicles, each flown by the step functions that the nodes run."""
