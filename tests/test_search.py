from functools import partial

import numpy as np
import pytest

from support import config_with, fly, world_with
from uav_core.config import Config
from uav_core.outcome import FLYING, NOT_FOUND, REACHED
from uav_mission.search.coverage import CLOSED, OUTSIDE, SEEN, cell_at, lay_out, share_seen
from uav_mission.search.detections import add_detection
from uav_rl_policy.policy import load_policy
from uav_sim.batch.search import SearchSim
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.catalogue import load_world
from uav_sim.shapes import box

LONG = config_with(mission__time_limit=600)
BLOCK = [box(20, 20, 16, 16)]


def search(world, config=LONG, episodes=None, **options):
    return fly(world, config, episodes=episodes, make_batch=partial(SearchSim, **options))


def started(world, config=LONG):
    policy = load_policy(config)
    batch = SearchSim(config, evaluation_tasks(config, world, 1, 0), 1, policy.observation, policy.scale)
    batch.reset_tasks[0] = 0
    batch.restart()
    return batch, lambda: batch.step(policy.act(batch.observations))


def test_the_flight_does_not_depend_on_the_target_until_it_is_detected():
    config, goals = LONG.changed({"search.false_alarm_rate": 0.002, "search.miss_rate": 0.3}), ((50, -50), (-45, 40))
    first, second = (search(world_with(BLOCK, goal=goal), config).trace for goal in goals)
    in_range = [
        np.argmax(np.hypot(trace["x"] - x, trace["y"] - y) <= 15) for trace, (x, y) in zip((first, second), goals)
    ]
    assert min(in_range) > 100
    assert first[: min(in_range)].tobytes() == second[: min(in_range)].tobytes()
    assert len(first) != len(second)


@pytest.mark.parametrize(
    "settings",
    [{}, {"search.pattern": "lawnmower"}, {"search.miss_rate": 0.5, "search.false_alarm_rate": 0.01}],
    ids=str,
)
def test_targets_are_found_in_the_paper_world(settings):
    summary = search(load_world("paper"), LONG.changed(settings), 20).summary()
    assert summary["success_rate"] >= (0.8 if "search.pattern" in settings else 1) and summary["collision_rate"] == 0


def test_it_goes_back_for_what_was_hidden():
    yard = [box(20, 0, 1, 12), box(25, 6, 10, 1), box(25, -6, 10, 1), box(30, 3, 1, 6)]
    assert search(world_with(yard, goal=(23, 3), half=40)).episodes["outcome"][0] == REACHED


def test_a_last_known_position_is_searched_first():
    plain, hinted = (search(load_world("forest"), episodes=12, hint_radius=radius).summary() for radius in (0, 20))
    assert hinted["success_rate"] == 1 and hinted["mean_time"] < 0.6 * plain["mean_time"]


def test_the_ground_near_the_start_is_searched_first():
    batch, step = started(world_with([], start=(-40, -40), goal=(95, 95), half=100))
    for _ in range(1200):
        step()
    x, y, _ = batch.searcher.states[0]["grid"]
    cells = batch.searcher.cells[0]
    rows, columns = np.indices(cells.shape)
    distances = np.hypot(columns + x, rows + y)
    assert (cells[distances < 40] == SEEN).mean() > 0.9 and not (cells[distances > 120] == SEEN).any()


def test_with_nothing_to_find_it_sees_everything_ignores_a_stray_and_returns():
    batch, step = started(world_with(BLOCK, goal=(20, 20), half=40))
    while batch.outcomes[0] == FLYING:
        if batch.flights["steps"][0] == 50:
            add_detection(batch.searcher.candidates[0], -20.0, -20.0)
        step()
    body, cells = batch.flights[0]["body"], batch.searcher.cells[0]
    assert batch.outcomes[0] == NOT_FOUND and np.hypot(body["x"], body["y"]) < 2
    x, y, _ = batch.searcher.states[0]["grid"]
    assert share_seen(cells) > 0.995 and (cells == SEEN).sum() > 0.99 * (80**2 - 16**2)
    assert (
        cells[int(14 - y) : int(26 - y), int(14 - x) : int(26 - x)] == CLOSED
    ).all()  # nothing is seen through walls


def test_only_ground_in_range_in_view_and_in_the_open_is_seen():
    batch, step = started(world_with([box(6, 0, 1, 4)], goal=(50, 50)), LONG.changed({"limits.max_speed": 0.1}))
    for _ in range(4):
        step()
    x, y, _ = batch.searcher.states[0]["grid"]
    seen = {
        point: batch.searcher.cells[0][int(point[1] - y), int(point[0] - x)] == SEEN
        for point in ((3, 0), (5, 9), (10, 0), (-6, 0), (5, 17))
    }
    assert [point for point in seen if seen[point]] == [(3, 0), (5, 9)]


def test_a_narrow_detector_counts_only_what_it_faced_and_still_finds_its_targets():
    narrow = LONG.changed({"search.fov": 70})
    batch, step = started(
        world_with([], goal=(50, 50)), narrow.changed({"limits.max_speed": 0.1, "limits.max_yaw_rate": 5})
    )
    for _ in range(4):
        step()
    x, y, _ = batch.searcher.states[0]["grid"]
    assert [batch.searcher.cells[0][int(north - y), int(east - x)] == SEEN for east, north in ((9, 3), (5, 9))] == [
        True,
        False,
    ]
    assert search(load_world("paper"), narrow.changed({"mission.time_limit": 1200}), 8).summary()["success_rate"] == 1


def test_a_polygon_is_the_area():
    cells = np.zeros((2, 100, 100), np.uint8)
    coverage = lay_out(*cells, np.array([(0.0, 0), (60, 0), (0, 60)]), (0, 0), Config().mission.fence())
    assert (cells[0] != OUTSIDE).sum() == pytest.approx(1800, rel=0.08)
    assert cells[0][cell_at(coverage, 40, 40)] == OUTSIDE != cells[0][cell_at(coverage, 20, 20)]
