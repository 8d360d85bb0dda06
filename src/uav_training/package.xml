<?xml version="1.0"?>
<package format="3">
  <name>uav_training</name>
  <version>0.1.0</version>
  <description>Environments, training, evaluation and experiments.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>airsim_bridge</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>uav_control</exec_depend>
  <exec_depend>uav_core</exec_depend>
  <exec_depend>uav_mission</exec_depend>
  <exec_depend>uav_rl_policy</exec_depend>
  <exec_depend>uav_sim</exec_depend>
  <exec_depend>uav_viz</exec_depend>
  <!-- From pip, by requirements/ros-install.txt: gymnasium -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
