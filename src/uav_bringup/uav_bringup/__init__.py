"""The uavnav command and the node graph."""
