# The shipped SAC-APF policy: uavnav train --recipe sac-apf --out runs/sac-apf
/**:
  ros__parameters:
    train:
      algo: sac
      world: paper,random
      steps: 3000000
      final_learning_rate: 0.1
      evaluation_episodes: 1000
    sim:
      latency_spread: 0.1
      response_spread: 0.3
