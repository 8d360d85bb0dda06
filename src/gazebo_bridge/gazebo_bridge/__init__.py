"""Gazebo as a back end: a world and our quadrotor as SDF, and the bridge that flies them."""
