"""The repulsive force (Eq. 11-13) and the command that it asks for."""

from __future__ import annotations

from uav_core.config import Config
from uav_core.geometry import clip
from uav_core.kernel import Array, kernel
from uav_core.motion import Command
from uav_core.scan import SECTORS

_NEAREST = 0.05  # m: keeps k / d finite


@kernel
def repulsion(config: Config, sectors: Array, faded: bool) -> tuple[float, float]:
    """Eq. 11-13: the force forward and to the left, k / d_i away from each sector's nearest point.

    That force jumps from k / d0 to nothing at d0. `faded` takes the jump off each sector's share.
    """
    apf = config.apf
    forward = left = 0.0
    for sector in range(SECTORS):
        distance = sectors[sector, 0]
        if distance < apf.range:
            push = apf.gain / max(distance, _NEAREST) - (apf.gain / apf.range if faded else 0.0)
            forward -= push * sectors[sector, 1]
            left -= push * sectors[sector, 2]
    return forward, left


@kernel
def apf_command(config: Config, sectors: Array, policy: Command) -> Command:
    """The policy's command plus a correction that fades to nothing at d0, and at a standstill."""
    apf, speed = config.apf, policy.speed
    if not apf.enabled:
        return policy
    forward, left = repulsion(config, sectors, True)
    backward = max(-forward, 0.0)
    # An obstacle nearly dead ahead pushes back but hardly aside, so the backward push widens the turn.
    aside = left + clip(4 * left, -backward, backward)
    turn = apf.turn_gain * aside * clip(speed / config.limits.max_speed, 0.0, 1.0)
    return Command(speed * max(1 - apf.slow_gain * backward, 0.0), policy.yaw_rate + turn, policy.climb)
