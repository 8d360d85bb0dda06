<?xml version="1.0"?>
<package format="3">
  <name>uav_apf</name>
  <version>0.1.0</version>
  <description>The artificial potential field.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>uav_core</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
