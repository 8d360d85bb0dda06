"""The configuration, shared data types and ROS plumbing."""
