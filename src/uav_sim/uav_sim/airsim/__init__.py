"""The simulator behind AirSim's protocol."""
