# Cautious values for a real vehicle. hardware.launch.py reads this first, and your params_file on top of it.
# Measure your own vehicle's braking and latency before you raise any of them: see docs/hardware.md.
/**:
  ros__parameters:
    limits:
      max_speed: 2.0
    perception:
      despeckle: true
    safety:
      deceleration: 1.0
      latency: 0.8
      margin: 0.45
    control:
      # Equal to velocity_gain, so the autopilot gets the wanted velocity itself and its own loop does the rest.
      autopilot_gain: 2.5
