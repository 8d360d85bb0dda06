"""Worlds, dynamics, sensors, and a server that speaks AirSim's protocol."""
