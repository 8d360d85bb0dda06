"""The first paper's curves and trajectory plots."""

from __future__ import annotations

from pathlib import Path

from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from uav_core.files import replacing
from uav_core.outcome import REACHED
from uav_sim.catalogue import load_world
from uav_sim.drawing import outlines
from uav_training.papers.hybrid import SCENARIOS, label, runs_of
from uav_training.papers.jobs import Result
from uav_training.plots import plot_curves


def draw(results: dict[str, Result], seeds: range, folder: Path) -> None:
    for number, columns in enumerate(SCENARIOS.values(), 1):
        runs = {label(*column[1:]): runs_of(results, column, seeds) for column in columns}
        plot_curves(
            {name: [run["history"] for run in group] for name, group in runs.items()}, folder / f"curves{number}.png"
        )
        _trajectories(
            columns[0][0], {name: group[0] for name, group in runs.items()}, folder / f"trajectories{number}.png"
        )


def _trajectories(name: str, runs: dict[str, Result], path: Path) -> None:
    """The first evaluation flights of the first seed; those that failed are red."""
    world, rows = load_world(name), len(runs) // 3
    figure = Figure(figsize=(10.5, 3.6 * rows), layout="constrained")
    for axes, (title, run) in zip(figure.subplots(rows, 3, squeeze=False).flat, runs.items()):
        axes.add_collection(PolyCollection(outlines(world.obstacles, 0.0), color="#b0b0b0"))
        for flight in run["flights"]:
            colour = "C0" if flight["outcome"] == REACHED else "C3"
            axes.plot(flight["x"], flight["y"], color=colour, linewidth=1)
            axes.plot(*flight["goal"], "*", color=colour)
        axes.set(title=title, aspect="equal", xlim=world.bounds[0:4:2], ylim=world.bounds[1:4:2])
    with replacing(path) as partial:
        figure.savefig(partial, dpi=80)
