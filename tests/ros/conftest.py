import itertools
import os

import pytest

from support import uavnav_json
from uav_bringup.stack import unused_domains

WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
TESTS = itertools.count()


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "ros":
            item.add_marker(pytest.mark.ros)


@pytest.fixture(autouse=True)
def own_domain():
    """An unused ROS domain, which no test beside this one or just before it has."""
    before = dict(os.environ)
    domains = [domain for domain in unused_domains() if domain % WORKERS == WORKER]
    domain = domains[next(TESTS) % len(domains)]
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    yield domain
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """A machine's first flight compiles, which takes time and memory that no test is about."""
    uavnav_json("fly", "--world", "empty", "--goal", 3, 0, "--lockstep", "--set", "safety.give_up=200")
