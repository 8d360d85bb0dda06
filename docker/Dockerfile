# Build from the repository's root: docker build -f docker/Dockerfile -t uavnav .
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/uavnav

COPY requirements/ros-install.txt requirements/
COPY launch launch
COPY src src
# The ROS archive keeps only the newest version of each package, so apt's cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-pip \
    && rosdep update --rosdistro jazzy \
    && rosdep install --from-paths src --ignore-src -y \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir --break-system-packages -r requirements/ros-install.txt \
    && source /opt/ros/jazzy/setup.bash \
    && colcon build --merge-install \
    && rm -rf build log

COPY docker/entrypoint.sh /entrypoint.sh
ENV PATH=/opt/uavnav/install/lib/uav_bringup:$PATH ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
# The image's own unprivileged user, ubuntu.
USER 1000
ENV HOME=/home/ubuntu
WORKDIR /home/ubuntu
ENTRYPOINT ["/entrypoint.sh"]
CMD ["ros2", "launch", "uav_bringup", "sim.launch.py"]
