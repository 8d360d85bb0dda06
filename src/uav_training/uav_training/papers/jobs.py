"""Running jobs on local cores or on a Dask cluster, and never running a finished one again."""

from __future__ import annotations

import hashlib
import json
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from uav_core.errors import UavnavError
from uav_core.files import write_whole
from uav_core.processes import die_with_parent

Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """`function(folder, **arguments)` gives a result as plain data, and may keep checkpoints in `folder`."""

    name: str
    function: Callable[..., Result]
    arguments: dict[str, Any]

    @property
    def key(self) -> str:
        """Differs when the arguments do, so that no result stands in for another experiment's."""
        return f"{self.name}-{hashlib.sha256(json.dumps(self.arguments, sort_keys=True).encode()).hexdigest()[:8]}"


def _run(job: Job, folder: Path) -> tuple[Job, Result]:
    return job, job.function(folder / job.key, **job.arguments)


def run_jobs(jobs: Sequence[Job], folder: Path, workers: int, scheduler: str | None = None) -> dict[str, Result]:
    """Each job's result by its name. Results come back to this process, so a cluster needs no shared disk."""
    folder.mkdir(parents=True, exist_ok=True)
    waiting = [job for job in jobs if not (folder / f"{job.key}.json").exists()]
    if waiting:
        finished = (
            _on_cluster(waiting, folder.resolve(), scheduler) if scheduler else _on_cores(waiting, folder, workers)
        )
        for job, result in tqdm(finished, total=len(jobs), initial=len(jobs) - len(waiting), unit="job"):
            write_whole(folder / f"{job.key}.json", json.dumps(result))
    return {job.name: json.loads((folder / f"{job.key}.json").read_bytes()) for job in jobs}


def _on_cores(jobs: Sequence[Job], folder: Path, workers: int) -> Iterator[tuple[Job, Result]]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=die_with_parent)
    try:
        for future in as_completed([pool.submit(_run, job, folder) for job in jobs]):
            yield future.result()
    except BrokenProcessPool:
        raise UavnavError("a worker was killed; run the same command again to go on") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.kill()  # or leaving would wait for their jobs; they resume from their checkpoints
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(jobs: Sequence[Job], folder: Path, scheduler: str) -> Iterator[tuple[Job, Result]]:
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise UavnavError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        # SB3 draws on process-wide random numbers, so two jobs in one process would spoil each other's seeds.
        if any(threads > 1 for threads in client.nthreads().values()):
            raise UavnavError("start the Dask workers with --nthreads 1, and use --nworkers for more cores")
        for future in distributed.as_completed([client.submit(_run, job, folder, pure=False) for job in jobs]):
            yield future.result()
