#!/bin/bash
set -e
# shellcheck source=/dev/null
source /opt/uavnav/install/setup.bash
exec "$@"
