"""Flies a server with AirSim's or Cosys-AirSim's own client; run in that client's environment."""

import importlib
import json
import sys
import time

airsim = importlib.import_module(sys.argv[1])
client = airsim.MultirotorClient(ip="127.0.0.1", port=int(sys.argv[2]), timeout_value=60)
client.confirmConnection()
client.enableApiControl(True)
report = {"armed": client.armDisarm(True)}
client.takeoffAsync().join()
client.moveToZAsync(-5, 2).join()
(image,) = client.simGetImages([airsim.ImageRequest("depth_center", airsim.ImageType.DepthPlanar, True, False)])
report["wall"] = float(airsim.list_to_2d_float_array(image.image_data_float, image.width, image.height)[36, 64])
client.simSetCameraFov("depth_left", 50)
report["fov"] = client.simGetCameraInfo("depth_left").fov
which = ("depth_center", airsim.ImageType.DepthPlanar)
client.simClearDetectionMeshNames(*which)
client.simSetDetectionFilterRadius(*which, 2000)
client.simAddDetectionFilterMeshName(*which, "Target*")
report["detected"] = len(client.simGetDetections(*which))
client.simGetCollisionInfo()
client.moveByVelocityAsync(3, 0, 0, 5).join()
report["collided"] = client.simGetCollisionInfo().has_collided
report["north"] = client.getMultirotorState().kinematics_estimated.position.x_val
client.simPause(True)
before = client.getMultirotorState().timestamp
time.sleep(0.1)
report["paused"] = client.simIsPause() if hasattr(client, "simIsPause") else client.simIsPaused()
report["still"] = client.getMultirotorState().timestamp == before
client.simPause(False)
client.reset()
report["home"] = client.simGetVehiclePose().position.get_length()
report["controlled"] = client.isApiControlEnabled()
print("\n" + json.dumps(report))
