# The shipped pilot: uavnav train --recipe pilot --out runs/pilot
/**:
  ros__parameters:
    train:
      algo: ppo
      world: crowd,crowd,crowd,crowd,runners,forest,forest,forest,city,traps
      worlds: 16
      observation: runs
      top_speeds: [3.5, 10, 3.5, 10, 3.5, 7]
      brake: true
      use_map: true
      steps: 36000000
      envs: 288
      rollout: 128
      batch_size: 4096
      epochs: 3
      layers: [128, 128]
      gamma: 0.98
      learning_rate: 1e-3
      final_learning_rate: 0.03
      initial_log_std: -0.5
      evaluations: 8
      evaluation_episodes: 640
    reward:  # nothing for a step at top speed straight at the waypoint, and less for any other
      progress: 0.1
      time: 0.035
      action: 0.0
      jerk: 0.002
      obstacle: 0.02
      mover: 0.6
      safe_distance: 2.5
      success: 0.0
      collision: 12.0
      out_of_bounds: 8.0
    sim:
      latency_spread: 0.1
      response_spread: 0.3
      depth_noise: 0.012
      frame_loss: 0.03
      odometry_drift: 0.003
