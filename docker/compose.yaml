# docker compose -f docker/compose.yaml up sim        the stack with the built-in simulator
# docker compose -f docker/compose.yaml up airsim     the stack with an AirSim on the host
# docker compose -f docker/compose.yaml up sim rviz   either of them, with rviz2
name: uavnav

x-uavnav: &uavnav
  build:
    context: ..
    dockerfile: docker/Dockerfile
  image: uavnav
  # The host's loopback: AirSim and DDS stay on 127.0.0.1, and no port is published.
  network_mode: host
  init: true
  stop_signal: SIGINT

services:
  sim:
    <<: *uavnav
    profiles: [sim]
    command: [ros2, launch, uav_bringup, sim.launch.py, "world:=${WORLD:-paper}"]

  airsim:
    <<: *uavnav
    profiles: [airsim]
    command: [ros2, launch, uav_bringup, airsim.launch.py, "host:=${AIRSIM_HOST:-127.0.0.1}", "port:=${AIRSIM_PORT:-41451}"]

  rviz:
    <<: *uavnav
    profiles: [rviz]
    command: [rviz2, -d, /opt/uavnav/install/share/uav_bringup/config/uavnav.rviz]
    environment:
      DISPLAY: ${DISPLAY:-:0}
    volumes:
      - /tmp/.X11-unix:/tmp/.X11-unix:ro
