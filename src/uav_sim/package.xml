<?xml version="1.0"?>
<package format="3">
  <name>uav_sim</name>
  <version>0.1.0</version>
  <description>Worlds, dynamics, sensors, and a server that speaks AirSim's protocol.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>airsim_bridge</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>uav_apf</exec_depend>
  <exec_depend>uav_control</exec_depend>
  <exec_depend>uav_core</exec_depend>
  <exec_depend>uav_fusion</exec_depend>
  <exec_depend>uav_mission</exec_depend>
  <exec_depend>uav_perception</exec_depend>
  <exec_depend>uav_rl_policy</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
