"""Take off, look at five points at different heights, come home and land.

Give `Commander.start` airsim="127.0.0.1:41451", gazebo=True or mavlink="udp:127.0.0.1:14540" to fly those.
"""

import sys

from uav_bringup.commander import Commander, Goal

POINTS = [
    Goal(12, 0, 4),
    Goal(24, 4, 7, heading=90, wait=2),
    Goal(24, 18, 9, speed=2),
    Goal(10, 22, 6, heading=180, wait=2),
    Goal(0, 14, 4),
]
options = dict(word.split("=") for word in sys.argv[1:]) or {"lockstep": True}

with Commander.start(world="empty", altitude=3, **options) as uav:
    uav.take_off()
    uav.follow(POINTS, return_home=True, land=True)
    while (result := uav.wait(timeout=2)) is None:
        progress = uav.progress()
        print(f"goal {progress.index + 1} of {progress.count}, {progress.distance:.0f} m away")
    print(f"{result.message} at {result.position.x:.2f}, {result.position.y:.2f} after {result.time:.0f} s")

sys.exit(not result.success)
