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
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    steps:
      - uses: actions/checkout@v4
      - name: Install dependencies
        run: |
          apt-get update
          apt-get install -y python3-pip python3-psutil python3-pytest-timeout ros-jazzy-cv-bridge
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src -y
          pip install -r requirements/ros-install.txt
      - name: Build, and run the tests that need a ROS install
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
          source install/setup.bash
          python3 -m pytest -p no:launch_testing -p no:launch_ros tests/ros/test_ros_install.py
