import os

import pytest

from uav_bringup.stack import claim_domain


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "ros":
            item.add_marker(pytest.mark.ros)


@pytest.fixture(autouse=True)
def own_domain():
    """An unused ROS domain, and the environment put back afterwards."""
    before = dict(os.environ)
    domain, claim = claim_domain(None)
    claim.close()
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    yield domain
    os.environ.clear()
    os.environ.update(before)
