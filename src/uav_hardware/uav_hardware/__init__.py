"""Back ends for real autopilots: MAVLink, and MAVROS."""
