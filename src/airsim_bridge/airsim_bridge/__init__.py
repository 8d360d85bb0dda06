"""AirSim's protocol, frames and settings, and the node that flies it."""
