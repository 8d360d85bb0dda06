"""What lies between `cmd_vel` and a vehicle: the command gate, the velocity loop and holding a height."""
