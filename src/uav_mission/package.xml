<?xml version="1.0"?>
<package format="3">
  <name>uav_mission</name>
  <version>0.1.0</version>
  <description>Where to go next: goal, map, route and search.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>uav_core</exec_depend>
  <exec_depend>uav_perception</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
