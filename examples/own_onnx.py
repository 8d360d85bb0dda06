"""A policy file from any framework: here one linear layer, which flies straight at the waypoint.

python examples/own_onnx.py && uavnav fly --world empty --policy linear.onnx
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from uav_core.config import Config
from uav_rl_policy.observation import INPUTS
from uav_rl_policy.policy import policy_metadata

inputs = INPUTS["sectors"]
weights = np.zeros((len(inputs), 2), np.float32)
weights[inputs.index("waypoint_cos"), 0] = 1.0  # speed
weights[inputs.index("waypoint_sin"), 1] = 2.0  # yaw rate

graph = helper.make_graph(
    [helper.make_node("MatMul", ["observation", "weights"], ["action"])],
    "linear",
    [helper.make_tensor_value_info("observation", onnx.TensorProto.FLOAT, ["batch", len(inputs)])],
    [helper.make_tensor_value_info("action", onnx.TensorProto.FLOAT, ["batch", 2])],
    [numpy_helper.from_array(weights, "weights")],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
helper.set_model_props(model, policy_metadata(Config(), "sectors"))
onnx.save(model, "linear.onnx")
