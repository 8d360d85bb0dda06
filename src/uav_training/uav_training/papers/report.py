"""Our figures beside the papers', as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from uav_core.config import Config
from uav_training.papers.dqn import LIGHT_FACTOR, RECIPES
from uav_training.papers.hybrid import ALGOS, SCENARIOS, SWEEPS, label, runs_of, sweep_name
from uav_training.papers.jobs import Result

_METRICS = {
    "mean_step_reward": ("Average reward", 3),
    "loss_rate": ("Loss rate", 3),
    "success_rate": ("Success rate", 3),
    "mean_steps": ("Completion steps", 0),
}
_PUBLISHED = {  # in the order of _METRICS
    ("empty", "ppo", False): (0.044, 0.13, 0.87, 265),
    ("empty", "td3", False): (0.208, 0.03, 0.97, 160),
    ("empty", "sac", False): (0.238, 0.01, 0.99, 159),
    ("paper", "ppo", False): (-0.217, 0.893, 0.107, 125),
    ("paper", "td3", False): (-0.168, 0.916, 0.084, 102),
    ("paper", "sac", False): (-0.238, 0.718, 0.282, 111),
    ("paper", "ppo", True): (-0.306, 0.402, 0.598, 340),
    ("paper", "td3", True): (-0.194, 0.836, 0.164, 475),
    ("paper", "sac", True): (-0.063, 0.264, 0.736, 153),
}
_TRANSFERS = (
    ("Displacement, light environment", "displacement", "light", 0.983),
    ("Displacement, transferred", "displacement", "static", 0.95),
    ("Velocity, light environment", "velocity", "light", None),
    ("Velocity, transferred", "velocity", "static", 0.68),
    ("Velocity, transferred, half the obstacles moving", "velocity", "moving", 0.63),
)


def _table(title: str, note: str, rows: Iterable[Sequence[object]]) -> str:
    head, *body = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([f"## {title}", "", note, "", head, "|---" * (head.count("|") - 1) + "|", *body])


def _values(results: dict[str, Result], column: tuple[str, str, bool], seeds: range, metric: str) -> list[float]:
    values = [run["summary"][metric] for run in runs_of(results, column, seeds)]
    return [value for value in values if value is not None]


def _spread(values: list[float], digits: int) -> str:
    return f"{np.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})" if values else "none"


def tables(results: dict[str, Result], seeds: range) -> str:
    parts = []
    for number, (title, columns) in enumerate(SCENARIOS.items(), 1):
        rows = [["Method", *(name for metric, _ in _METRICS.values() for name in (metric, "Paper"))]]
        for column in columns:
            ours = [
                _spread(_values(results, column, seeds, metric), digits) for metric, (_, digits) in _METRICS.items()
            ]
            rows.append([label(*column[1:]), *(str(cell) for pair in zip(ours, _PUBLISHED[column]) for cell in pair)])
        episodes = runs_of(results, columns[0], seeds)[0]["summary"]["episodes"]
        parts.append(
            _table(title, f"Mean (lowest to highest) over {len(seeds)} seed(s), {episodes} episodes each.", rows)
        )
        parts.append(f"![Learning curves](curves{number}.png)\n![Flights](trajectories{number}.png)")
    return "\n\n".join(parts)


def claims(results: dict[str, Result], seeds: range) -> str:
    def success(world: str, algo: str, apf: bool) -> list[float]:
        return _values(results, (world, algo, apf), seeds, "success_rate")

    def compared(claim: str, better: list[float], worse: list[float]) -> tuple[str, str, str]:
        verdict = (
            "holds"
            if min(better) > max(worse)
            else "does not hold"
            if np.mean(better) <= np.mean(worse)
            else "unclear: the seeds overlap"
        )
        return claim, f"{np.mean(better):.3f} against {np.mean(worse):.3f}", verdict

    def bounded(claim: str, value: float, holds: bool) -> tuple[str, str, str]:
        return claim, f"{value:.3f}", "holds" if holds else "does not hold"

    plain, hybrid = ({algo: success("paper", algo, apf) for algo in ALGOS} for apf in (False, True))
    lowest = min(float(np.mean(success("empty", algo, False))) for algo in ALGOS)
    highest, sac = max(float(np.mean(values)) for values in plain.values()), float(np.mean(hybrid["sac"]))
    rows = [
        ("Claim", "Our success rates", "Verdict"),
        bounded("With no obstacles, all three reach 0.87", lowest, lowest >= 0.87),
        *(
            compared(
                f"With no obstacles, {algo.upper()} beats PPO",
                success("empty", algo, False),
                success("empty", "ppo", False),
            )
            for algo in ("sac", "td3")
        ),
        bounded("Among obstacles, plain RL stays below 0.30", highest, highest < 0.3),
        *(compared(f"The APF helps {algo.upper()}", hybrid[algo], plain[algo]) for algo in ALGOS),
        bounded("SAC-APF reaches 0.736", sac, sac >= 0.736),
        compared(
            "The APF raises SAC's success by 161% (against 2.61 x SAC's)",
            hybrid["sac"],
            [2.61 * value for value in plain["sac"]],
        ),
        compared("SAC-APF is the best of the hybrids", hybrid["sac"], max(hybrid["ppo"], hybrid["td3"], key=np.mean)),
    ]
    return _table(
        "The first paper's claims", "A comparison holds if every seed of one side beats every seed of the other.", rows
    )


def sweeps(results: dict[str, Result], config: Config, seeds: range) -> str:
    def cell(name: str) -> str:
        return _spread([results[f"{name}-{seed}"]["summary"]["success_rate"] for seed in seeds], 3)

    rows: list[Sequence[object]] = [("Setting", "Value", "Success"), ("No APF", "", cell("sweep-none"))]
    for key, values in SWEEPS.items():
        for value in values:
            rows.append(
                (
                    f"`{key}`",
                    f"{value:g}" + " (used)" * (value == config.values()[key]),
                    cell(sweep_name(config, key, value)),
                )
            )
    note = (
        f"PPO with the quick recipe and {len(seeds)} seed(s), one setting changed at a time, "
        "on missions that the tables do not use."
    )
    return _table("Sweeps of ε1, ε2, k and d0", note, rows)


def transfers(results: dict[str, Result]) -> str:
    rows: list[Sequence[object]] = [("Test", "Paper", *(f"Ours, {name} settings" for name in RECIPES))]
    for title, task, key, published in _TRANSFERS:
        ours = [results[f"dqn-{task}-{name}"][key] for name in RECIPES]
        rows.append((title, published or "", *(f"{value:.3f}" for value in ours)))
    flights = results["dqn-velocity-tuned"]["flights"]
    note = (
        f"Success over {LIGHT_FACTOR * flights} episodes in the light environment and {flights} transferred, one seed. "
        "Transferred means our simulator behind AirSim's protocol, not AirSim."
    )
    return _table("The second paper", note, rows)
