name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make test
      - run: sudo apt-get update && sudo apt-get install -y libegl-mesa0 libgl1-mesa-dri
      - run: make test-gazebo
      - run: make lint colcon wheel-check test-jazzy

  ros-install:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: ros:jazzy-ros-base
    defaults:
      run:
        shell: bash
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      PYTHONPATH: /opt/venv/lib/python3.12/site-packages
    steps:
      - uses: actions/checkout@v4
      - name: Install dependencies
        run: |
          apt-get update
          apt-get install -y python3-venv python3-psutil python3-pytest-timeout ros-jazzy-cv-bridge
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src -y
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install -r requirements/ros-install.txt
      - name: Build, and run the tests that need a ROS install
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
          source install/setup.bash
          python3 -m pytest -p no:launch_testing -p no:launch_ros tests/ros/test_ros_install.py
