"""Real nodes in real processes, with a test's own node beside them."""

import contextlib
import math
import time
from collections import defaultdict

from std_srvs.srv import Trigger

from airsim_bridge.client import at_address
from uav_bringup import graph
from uav_bringup.monitor import monitoring
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.ros.node import BEST_EFFORT
from uav_sim.airsim.background import serving
from uav_sim.airsim.simulation import Quirks
from uav_sim.airsim.vehicle import GROUND


class Rig:
    def __init__(self, stack, monitor):
        self.stack, self.monitor, self.node = stack, monitor, monitor.node
        self.heard = defaultdict(list)

    def listen(self, kind, topic, qos=BEST_EFFORT):
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)
        return self.heard[topic]

    def until(self, condition, patience=200):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, {name: status.message for name, status in self.monitor.statuses.items()}
            self.monitor.spin(0.01)

    def linger(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def says(self, node, text):
        self.until(lambda: text in self.monitor.message(node))

    def meet(self, *nodes):
        """Wait for the graph's account of which node owns what, which comes apart from the topics themselves."""
        self.until(lambda: set(nodes) <= set(self.node.get_node_names()))

    def call(self, service, kind=Trigger, request=None):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(request or kind.Request())
        self.until(future.done)
        return future.result()


@contextlib.contextmanager
def running(programs, config, namespace="/"):
    with Stack(config, namespace) as stack, monitoring(namespace) as monitor:
        stack.start_nodes(programs, config)
        yield Rig(stack, monitor)


class Truth:
    """What the served vehicle really does."""

    def __init__(self, served):
        self.served, self.sim, self.vehicle = served, served.server.sim, served.server.sim.vehicle

    def do(self, function, *arguments):
        self.served.loop.call_soon_threadsafe(function, *arguments)

    def when(self, condition, function):
        """Call `function` in the very step of simulated time at which `condition` first holds, and note the track."""
        step, self.track = self.sim._step, []

        def watched(dt):
            step(dt)
            if not self.track and condition():
                function()
            elif not self.track:
                return
            self.track.append(self.vehicle.position)

        self.sim._step = watched

    def speed(self):
        return math.hypot(*self.vehicle.velocity[:2])

    def cruising(self):
        return self.speed() > 3

    def resting(self):
        return self.speed() < 0.05 and math.hypot(self.vehicle.body.ax, self.vehicle.body.ay) < 0.1

    def unharmed(self):
        return self.vehicle.hit.name == GROUND


@contextlib.contextmanager
def flying(config, world, programs=None, **quirks):
    """The whole graph against a server in this process, with no `uavnav fly` to end it when a node dies."""
    with serving(config, world, Quirks(**quirks)) as served:
        config = at_address(config, served.address)
        with running(programs or graph.programs(topics.BRIDGE), config) as rig:
            rig.config = config
            yield rig, Truth(served)
