"""Mission files, and flying through them with an ideal vehicle."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from support import Perceiver, config_with, state_at, uavnav
from uav_core.errors import UavnavError
from uav_core.geo import SIMULATED_ORIGIN, Geo
from uav_core.motion import Point
from uav_mission.landing import landing_site
from uav_mission.plan import Goal, Plan, parse_plan, read_plan
from uav_mission.runner import Runner
from uav_sim.shapes import box


def item(command, *parameters, frame=3):
    return {"type": "SimpleItem", "command": command, "frame": frame, "autoContinue": True, "params": parameters}


def qgc(*items, **others):
    return json.dumps({"fileType": "Plan", "version": 1, "mission": {"items": items, "version": 2}, **others}, indent=4)


def test_a_file_as_people_write_it_gives_the_plan_that_its_own_text_does():
    text = "Goals:\r\n- [1, 2]\r\n- {AT: [3.0, 4, 5e0], speed: '2', heading: -90, wait: 1}\r\n"
    text += "Return: Yes\r\nunreachable: SKIP\r\n"
    Path("m.yaml").write_text(text, "utf-8-sig")
    plan = read_plan("m.yaml")
    assert plan.goals == (Goal(1, 2), Goal(3, 4, 5, 2, -90, 1))
    assert (plan.return_home, plan.land, plan.skip_unreachable) == (True, False, True)
    assert parse_plan(plan.text()) == plan


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("goals: [[1, 2], [3]]", "goals: number 2: a goal must be two or three numbers"),
        ("goals: [{at: [1, 2], sped: 2}]", "unknown key 'sped'"),
        ("goals: [{at: [1, 2], speed: 0}]", "speed: expected a number from 0.1"),
        ("goals: [{gps: [122, 47]}]", "from -90 to 90"),
        ("goals: []", "no goals"),
        ("", "expected 'key: value'"),
        (qgc(item(16, 0, 0, 0, None, 47, 8, 5, frame=10)), "item 1: its frame is 10"),
        (qgc(item(20, *[0] * 7), item(16, 0, 0, 0, None, 47, 8, 5)), "item 2: nothing can follow"),
        (
            qgc(item(206, *[0] * 7), {"type": "ComplexItem", "complexItemType": "survey"}, geoFence={"circles": [{}]}),
            r"item 1 \(MAV_CMD_DO_SET_CAM_TRIGG_DIST\), item 2 \(survey\), its geofence",
        ),
    ],
)
def test_a_bad_mission_is_refused_with_its_cause(text, message):
    with pytest.raises(UavnavError, match=message):
        parse_plan(text)


def test_a_qgroundcontrol_plan_is_placed_by_the_vehicles_origin():
    text = qgc(
        item(22, 0, 0, 0, None, 47, 8, 4),
        item(16, 3, 0, 0, 180, 47.001, 8, 10),
        item(178, 1, 2, -1, 0, 0, 0, 0, frame=2),
        item(16, 0, 0, 0, None, 47, 8.001, 512, frame=0),
        item(21, 0, 0, 0, None, 47, 8, 0),
    )
    plan = parse_plan(text).placed(Geo(47, 8, 500))
    assert np.array([goal.point for goal in plan.goals]) == pytest.approx(
        np.array([(0, 111.3, 10), (75.9, 0, 12), (0, 0, 12)]), abs=0.1
    )
    assert [goal[3:6] for goal in plan.goals] == [(None, 270, 3), (2, None, 0), (2, None, 0)]
    assert (plan.altitude, plan.land, plan.return_home) == (4, True, False)
    with pytest.raises(UavnavError, match="no fix"):
        parse_plan(text).placed(None)


def test_metres_and_gps_are_inverses_across_the_date_line():
    rng = np.random.default_rng(0)
    for origin in (Geo(-16.5, 179.9999, 3), SIMULATED_ORIGIN):
        for offset in rng.uniform(-500, 500, (20, 3)):
            assert origin.offset_to(origin.moved(*offset)) == pytest.approx(offset, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--goal", 5, 0, "--goal", 500, 0), "goal 2: the goal (500, 0) is outside the bounds"),
        (("--plan", "far.plan"), "km from the vehicle"),
    ],
)
def test_an_impossible_goal_is_one_line_before_anything_starts(options, message):
    Path("far.plan").write_text(qgc(item(16, 0, 0, 0, None, 47, 8, 5)))
    done = uavnav("fly", *options)
    assert done.returncode == 2 and message in done.stderr and len(done.stderr.splitlines()) == 1


def approached(obstacles, height=5.0):
    perceiver = Perceiver(config_with(), mapping=True)
    for step in range(60):
        perceiver.look(obstacles, state_at(step / 3, z=height, stamp=step * 10**8, velocity=(3.33, 0, 0)))
    return landing_site(perceiver.config, perceiver.spaces, Point(20.0, 0.0, height))


def test_it_lands_only_on_ground_that_it_has_seen_to_be_clear_and_level():
    assert approached([]) == (20, 0, 5)
    assert 1.2 < math.dist(approached([box(20, 0, 0.6, 0.6, 0, 0.4)])[:2], (20, 0)) <= 3
    assert approached([box(20, y, 12, 0.2, 0, 0.2, 3) for y in np.arange(-5, 5, 1.5)]) is None  # under a trellis
    assert approached([], 12.0) is None  # from too high to have seen it


def flown(plan, obstacles=()):
    """By a vehicle that goes straight for each waypoint at 3 m/s. Returns the runner, and each frame's guidance."""
    perceiver = Perceiver(config_with(mission__bounds=(-20, -20, 20, 20)), mapping=True)
    runner, place, yaw, told = Runner(perceiver.config, perceiver.spaces), np.zeros(2), 0.0, []
    runner.start(plan)
    while runner.active and len(told) < 600:
        state = state_at(*place, yaw=yaw, stamp=len(told) * 2 * 10**8)
        told.append(runner.step(perceiver.look(list(obstacles), state), state.motion(), not told))
        if told[-1].command:
            yaw += math.degrees(told[-1].command.yaw_rate) * 0.2
        elif told[-1].waypoint:
            way = np.array(told[-1].waypoint[:2]) - place
            place, yaw = place + way * min(0.6 / np.linalg.norm(way), 1), math.degrees(math.atan2(way[1], way[0]))
    return runner, told


def test_it_passes_through_goals_without_a_stop_unless_told_to_wait():
    runner, told = flown(Plan((Goal(6, 0), Goal(12, 0, speed=1), Goal(18, 0))))
    assert runner.words() == "reached the target" and all(guidance.waypoint for guidance in told[:-1])
    assert told[6].waypoint.x > 10 and {guidance.speed_limit for guidance in told} == {None, 1}
    assert sum(not guidance.waypoint for guidance in flown(Plan((Goal(6, 0, wait=3), Goal(12, 0))))[1]) in (16, 17, 18)


@pytest.mark.parametrize(
    ("skip", "words"),
    [(False, r"goal 1 (12, 0): the goal cannot be reached"), (True, "done, but could not reach goal 1 (12, 0)")],
)
def test_an_unreachable_goal_is_named_and_it_holds_or_goes_on(skip, words):
    runner, _ = flown(Plan((Goal(12, 0), Goal(0, 6)), skip_unreachable=skip), [box(7, 0, 1, 60)])
    text, status = runner.words(), runner.status()
    assert text.startswith(words) and (status.outcome, status.index, status.skipped) == (
        "unreachable",
        skip,
        "0" * skip,
    )
