"""Training on stable-baselines3. Only this package and the experiments need the `train` extra."""
