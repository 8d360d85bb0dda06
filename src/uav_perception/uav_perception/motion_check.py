"""Catching a camera whose images change, but not as the odometry says that they should.

Things that move disagree with the odometry too. So a camera is refused only where one particular fault explains its
images far better than honesty does. At rest all theories agree, so it stays refused until motion disproves that one.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.state import NANOSECONDS, History, State
from uav_perception.agreement import Agreement, Picture, compare
from uav_perception.depth import view_of

FROZEN = "it is frozen: the vehicle moves, and the image does not"
TOO_FAR = "its depths are far too large: 32FC1 must be in metres, and 16UC1 in millimetres"
LATE = "its images are older than their stamps say"

ENOUGH = 12  # samples on which a verdict may rest
_SUSPECT, _GROSS = 0.1, 0.4  # shares of the samples that disagree: worth explaining; more than a mover explains
_CONFIRMATION = 0.19  # s for which a theory must go on fitting; one of so many may fit a mover by chance
_FITTING = 0.02  # share of the samples that may disagree with the truth
_REPEATED = 10.0  # s within which the same suspicion again confirms it too
_BETTER = 4  # times fewer samples must disagree under the theory that wins


class Theory(NamedTuple):
    cause: str = ""
    delay: float = 0.0  # s by which images are older than their stamps
    scale: float = 1.0  # of the depths


_HONEST = [Theory("", delay) for delay in (-0.05, 0.05, 0.1, 0.15, 0.2)]  # real stamps may be that far off
_DELAYS = [Theory(LATE, delay) for delay in np.arange(0.3, 2.55, 0.05).tolist()]
_GROSS_FAULTS = [Theory(TOO_FAR, scale=3.28), Theory(TOO_FAR, scale=10.0), Theory(FROZEN)]  # feet; 0.1 mm


class MotionCheck:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.theory = Theory()  # its cause is empty while the camera is believed
        self.suspicion: Theory | None = None
        self._suspected = (-math.inf, Theory())  # the last suspicion, and when it arose (s)

    def weigh(self, before: Picture, after: Picture, history: History) -> None:
        """While there is a `suspicion`, it must be given each new image, with the same `before`."""
        found, t = compare(before, after), float(after.view.t)
        share = found.wrong / max(found.compared, 1)
        agrees = share < _SUSPECT or found.wrong < ENOUGH

        def best(theories: Iterable[Theory]) -> tuple[float, Theory]:
            return min((self._share(theory, before, after, history, found), theory) for theory in theories)

        if self.theory.cause:
            if agrees and found.compared >= 4 * ENOUGH:
                disproved = max(_BETTER * share, 2 * _SUSPECT) < best([self.theory])[0] <= 1
                self.theory = Theory() if disproved else self.theory
        elif self.suspicion:
            if best([self.suspicion])[0] > max(share / _BETTER, _FITTING):
                self.suspicion = None
            elif t - self._suspected[0] > _CONFIRMATION:
                self.theory, self.suspicion = self.suspicion, None
        elif not agrees and (share := min(share, best(_HONEST)[0])) >= _SUSPECT:
            least, theory = best(_DELAYS + _GROSS_FAULTS * (share > _GROSS))
            if _BETTER * least < share:
                (then, last), self._suspected = self._suspected, (t, theory)
                again = t - then < _REPEATED and theory.cause == last.cause and abs(theory.delay - last.delay) < 0.06
                if again or (least == 0 and found.wrong >= 4 * ENOUGH):
                    self.theory = theory
                else:
                    self.suspicion = theory

    def _share(self, theory: Theory, before: Picture, after: Picture, history: History, honest: Agreement) -> float:
        """Of the samples that disagree under a theory; infinite if it fits only by leaving samples out."""
        then, now = before.shot.state, after.shot.state
        pairs: list[tuple[State | None, State | None]] = [(then, then)]
        if theory.delay:  # it may have begun between the two
            earlier, later = (history.at(state.stamp - round(theory.delay * NANOSECONDS)) for state in (then, now))
            pairs = [(earlier, later), (then, later)]
        elif theory.cause != FROZEN:
            pairs = [(then, replace(now, position=then.position + theory.scale * (now.position - then.position)))]
        tried = [compare(self._placed(before, a), self._placed(after, b)) for a, b in pairs if a and b]
        if theory.scale != 1 and theory != self.theory:  # and so may this, unless it was there before
            tried.append(compare(before, after._replace(cells=after.cells / np.float32(theory.scale))))
        # Of those that disagreed it must bring a good part into agreement, and not just out of view.
        least = max(honest.compared - 0.6 * honest.wrong, 1) if honest.wrong >= ENOUGH and theory.cause else 0
        fair = [
            found for found in tried if found.compared - found.wrong >= least and 2 * found.compared > honest.compared
        ]
        return min((found.wrong / found.compared for found in fair), default=math.inf)

    def _placed(self, picture: Picture, state: State) -> Picture:
        view = view_of(self._config, picture.shot.lens, state, 0)
        view.has_holes = picture.view.has_holes
        return picture._replace(view=view)
