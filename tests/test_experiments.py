import os
import signal
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

from support import uavnav_json
from uav_training.papers.jobs import Job, run_jobs


def square(folder, value, die=False):
    folder.mkdir(parents=True, exist_ok=True)
    attempts = len(list(folder.iterdir())) + 1
    (folder / str(attempts)).touch()
    if die and attempts == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.1)
    return {"square": value**2, "attempts": attempts}


def test_finished_jobs_are_not_run_again_unless_they_differ():
    for values, expected in (((1, 2), [1, 4]), ((1, 3), [1, 9])):
        results = run_jobs([Job(f"job{i}", square, {"value": v}) for i, v in enumerate(values)], Path("jobs"), 2)
        assert list(results.values()) == [{"square": value, "attempts": 1} for value in expected]


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_finishes_the_jobs_of_a_killed_worker():
    jobs = [Job(f"job{value}", square, {"value": value, "die": value == 2}) for value in range(5)]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        results = run_jobs(jobs, Path("jobs"), 1, cluster.scheduler_address)
    assert [result["square"] for result in results.values()] == [0, 1, 4, 9, 16] and results["job2"]["attempts"] == 2


def test_a_quick_reproduction_makes_every_table_and_figure():
    results = uavnav_json("reproduce", "--quick", "--out", "out")
    report = Path("out/report.md").read_text()
    assert len(results) == 9 + 14 + 4 and results["paper-SAC-APF-0"]["episodes"] == 100
    assert all(
        text in report for text in ("Table 1", "Table 2", "| 0.736 |", "fusion.yaw_weight", "half the obstacles moving")
    )
    assert len(list(Path("out").glob("*.png"))) == 4
