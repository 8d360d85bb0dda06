"""The vehicle layer: all that lies between `cmd_vel` and a vehicle, the same behind every back end."""
