<?xml version="1.0"?>
<package format="3">
  <name>gazebo_bridge</name>
  <version>0.1.0</version>
  <description>Flying a world in Gazebo.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>uav_control</exec_depend>
  <exec_depend>uav_core</exec_depend>
  <exec_depend>uav_sim</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
