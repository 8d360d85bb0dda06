<?xml version="1.0"?>
<package format="3">
  <name>uav_viz</name>
  <version>0.1.0</version>
  <description>Transforms and markers for rviz2, recordings and pictures.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>sensor_msgs_py</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>uav_core</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <!-- From pip, by requirements/ros-install.txt: mcap, rosbags -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
