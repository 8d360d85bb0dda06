"""`uavnav reproduce`: run the jobs, and write the tables and figures."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from uav_core.config import Config
from uav_core.files import write_whole
from uav_training.evaluation import usable_cores
from uav_training.learning.run_folder import claimed
from uav_training.papers import figures, report
from uav_training.papers.dqn import dqn_jobs
from uav_training.papers.hybrid import sweep_jobs, table_jobs
from uav_training.papers.jobs import run_jobs

SEEDS = 3


def reproduce_papers(
    config: Config,
    folder: Path,
    parts: Collection[str],
    seed: int,
    quick: bool,
    workers: int | None,
    scheduler: str | None,
) -> tuple[str, dict[str, Any]]:
    """Returns the report, and each job's figures."""
    seeds = range(seed, seed + (1 if quick else SEEDS))
    jobs = table_jobs(config, seeds, quick) if "tables" in parts else []
    jobs += sweep_jobs(config, seeds, quick) if "sweeps" in parts else []
    jobs += dqn_jobs(seed, quick) if "dqn" in parts else []
    with claimed(folder, {"command": "reproduce", "seed": seed, "quick": quick, **config.overrides()}):
        results = run_jobs(jobs, folder / "jobs", workers or usable_cores(), scheduler)
        sections = ["# The papers, reproduced"] + ["A quick run: these figures show only that everything runs."] * quick
        if "tables" in parts:
            sections += [report.tables(results, seeds), report.claims(results, seeds)]
            figures.draw(results, seeds, folder)
        sections += [report.sweeps(results, config, seeds)] if "sweeps" in parts else []
        sections += [report.transfers(results)] if "dqn" in parts else []
        text = "\n\n".join(sections) + "\n"
        summary = {name: result.get("summary", result) for name, result in results.items()}
        suffix = "" if len(set(parts)) == 3 else "-" + "-".join(sorted(set(parts)))
        write_whole(folder / f"report{suffix}.md", text)
        write_whole(folder / f"results{suffix}.json", json.dumps(summary, indent=1) + "\n")
    return text, summary
