<?xml version="1.0"?>
<package format="3">
  <name>uav_core</name>
  <version>0.1.0</version>
  <description>The configuration, shared data types and ROS plumbing.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <!-- From pip, by requirements/ros-install.txt: numba -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
