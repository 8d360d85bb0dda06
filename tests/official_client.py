"""Flies a server with AirSim's or Cosys-AirSim's own client; run in that client's environment."""

import importlib
import json
import sys
import time

airsim = importlib.import_module(sys.argv[1])
client = airsim.MultirotorClient(ip="127.0.0.1", port=int(sys.argv[2]), timeout_value=60)
called = set()


def noting(method):
    return lambda name, *arguments: called.add(name) or method(name, *arguments)


client.client.call, client.client.call_async = noting(client.client.call), noting(client.client.call_async)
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

report["vehicles"] = client.listVehicles() == list(json.loads(client.getSettingsString())["Vehicles"])
client.enableApiControl(True)
client.armDisarm(True)
client.moveToPositionAsync(-3, 0, -2, 3).get()
client.moveByVelocityZAsync(0, 0, -2, 1).get()
client.rotateByYawRateAsync(30, 1).get()
client.rotateToYawAsync(90).get()
client.moveByVelocityBodyFrameAsync(1, 0, 0, 2).get()
client.moveByVelocityZBodyFrameAsync(1, 0, -2, 4).get()
report["east"] = round(client.simGetGroundTruthKinematics().linear_velocity.y_val)
client.cancelLastTask()
client.hoverAsync().get()
client.landAsync().get()
report["landed"] = client.getMultirotorState().landed_state == airsim.LandedState.Landed
client.simSetVehiclePose(airsim.Pose(airsim.Vector3r(1, 2, -3)), True)
client.simContinueForTime(0.01)
place, scale = airsim.Pose(airsim.Vector3r(-9, 0, -1)), airsim.Vector3r(1, 1, 2)
name = client.simSpawnObject("crate", client.simListAssets()[0], place, scale)
report["staged"] = client.simSetObjectPose(name, place) and client.simDestroyObject(name)
print("\n" + json.dumps(report | {"called": sorted(called)}))
