"""Learning curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from uav_core.files import replacing

History = Sequence[Mapping[str, float]]
_PANELS = {
    "return": "Return in training",
    "success_rate": "Success in training",
    "validation/success_rate": "Success in validation",
}
_POINTS = 30


def plot_curves(runs: Mapping[str, Sequence[History]], path: Path) -> None:
    """For each label, the mean over its runs and a band from the worst to the best."""
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, len(_PANELS)), _PANELS.items()):
        for colour, (label, histories) in enumerate(runs.items()):
            series = [np.array([(row["steps"], row[key]) for row in history if key in row]) for history in histories]
            series = [points for points in series if len(points)]
            if not series:
                continue
            edges = np.linspace(0, max(points[-1, 0] for points in series), min(len(series[0]), _POINTS) + 1)
            values = np.array([_binned(points, edges) for points in series])
            axes.plot(edges[1:] / 1000, values.mean(axis=0), label=label, color=f"C{colour}")
            axes.fill_between(
                edges[1:] / 1000, values.min(axis=0), values.max(axis=0), alpha=0.15, color=f"C{colour}", lw=0
            )
        axes.set(title=title, xlabel="Thousand steps")
        axes.grid(alpha=0.3)
    figure.axes[-1].legend(fontsize=8)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=80)


def _binned(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean in each span of steps; one vehicle finishes too few flights in a round for a readable line."""
    counts = np.histogram(points[:, 0], edges)[0]
    sums = np.histogram(points[:, 0], edges, weights=points[:, 1])[0]
    return np.interp(edges[1:], edges[1:][counts > 0], sums[counts > 0] / counts[counts > 0])
