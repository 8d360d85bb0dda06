"""Odometry from MAVROS and commands to it."""
