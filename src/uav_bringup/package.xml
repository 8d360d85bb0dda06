<?xml version="1.0"?>
<package format="3">
  <name>uav_bringup</name>
  <version>0.1.0</version>
  <description>The uavnav command and the node graph.</description>
  <maintainer email="maintainers@uavnav.invalid">The uavnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>airsim_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>gazebo_bridge</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>uav_apf</exec_depend>
  <exec_depend>uav_core</exec_depend>
  <exec_depend>uav_fusion</exec_depend>
  <exec_depend>uav_hardware</exec_depend>
  <exec_depend>uav_mission</exec_depend>
  <exec_depend>uav_perception</exec_depend>
  <exec_depend>uav_rl_policy</exec_depend>
  <exec_depend>uav_sim</exec_depend>
  <exec_depend>uav_training</exec_depend>
  <exec_depend>uav_viz</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
