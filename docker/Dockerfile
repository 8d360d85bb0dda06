# Build from the repository's root: docker build -f docker/Dockerfile -t uavnav .
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/uavnav

COPY requirements/ros-install.txt requirements/
COPY launch launch
COPY src src
# The ROS archive keeps only the newest version of each package, so apt's cannot be pinned.
# pip gets an environment of its own, since it cannot upgrade a package that apt installed.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rosdep update --rosdistro jazzy \
    && rosdep install --from-paths src --ignore-src -y \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r requirements/ros-install.txt \
    && source /opt/ros/jazzy/setup.bash \
    && /opt/venv/bin/python -m colcon build --merge-install \
    && rm -rf build log

COPY docker/entrypoint.sh /entrypoint.sh
ENV PATH=/opt/uavnav/install/lib/uav_bringup:/opt/venv/bin:$PATH
# `ros2 launch` runs our launch files with the system's Python, which needs those packages too.
ENV PYTHONPATH=/opt/venv/lib/python3.12/site-packages ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
# The image's own unprivileged user, ubuntu.
USER 1000
ENV HOME=/home/ubuntu
WORKDIR /home/ubuntu
ENTRYPOINT ["/entrypoint.sh"]
CMD ["ros2", "launch", "uav_bringup", "sim.launch.py"]
