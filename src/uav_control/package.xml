<?xml version="1.0"?>
<package format="3">
  <name>uav_control</name>
  <version>0.1.0</version>
  <description>The vehicle layer: all that lies between cmd_vel and a vehicle.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>uav_core</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
