"""ROS messages and nodes. The rest of the core knows nothing of ROS."""
