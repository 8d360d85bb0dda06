"""MAVLink: recorded traffic of PX4 and ArduPilot, the link, and what is refused before a flight."""

import contextlib
import gzip
import math
import os
import socket

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from mavlink_stand_in import StandIn
from support import DATA, config_with, uavnav
from uav_control.odometry import OdometryCheck
from uav_core.errors import UavnavError
from uav_core.geometry import matrix_from_quaternion
from uav_hardware.autopilot import Autopilot
from uav_hardware.failsafes import unsafe_settings
from uav_hardware.link import Address, Link, parse_address
from uav_hardware.telemetry import Telemetry
from uav_hardware.timesync import Timesync

both = pytest.mark.parametrize("kind", ["px4", "ardupilot"])


def recorded(kind):
    """Each message, with the time at which it passed (ns)."""
    data, at, mav = (
        gzip.decompress((DATA / "autopilots" / f"{kind}_flight.tlog.gz").read_bytes()),
        0,
        mavlink.MAVLink(None),
    )
    while at < len(data):
        size = data[at + 9] + (12 + 13 * (data[at + 10] & 1) if data[at + 8] == 0xFD else 8)  # some are signed
        yield mav.decode(bytearray(data[at + 8 : at + 8 + size])), int.from_bytes(data[at : at + 8], "big") * 1000
        at += 8 + size


@both
def test_a_recorded_flight_is_read_from_the_ground_through_our_mode_to_the_ground(kind):
    telemetry, check, phases = Telemetry(), OdometryCheck(config_with(), True), []
    readings = [reading for message, now in recorded(kind) if (reading := telemetry.take(message, now))]
    for reading in readings:
        assert check.take(reading.state, False) or not phases
        phases += [reading[1:3]] * (not phases or phases[-1] != reading[1:3])
    assert telemetry.kind == kind and not check.shift.any()
    assert phases[0][0] and (False, True) in phases and phases[-1][0]
    heights = np.array([reading.state.position[2] for reading in readings])
    assert heights.max() - heights[0] > 2
    # A multirotor leans to speed up, and against drag, which holds the attitude's frame to the velocity's.
    flying = [reading.state for reading in readings if not reading.landed]
    leans, velocities = np.array([s.rotation[:2, 2] for s in flying]), np.array([s.velocity[:2] for s in flying])
    gains = np.gradient(velocities, [s.stamp / 1e9 for s in flying], axis=0) + (kind == "px4") * velocities
    assert np.corrcoef(leans.ravel(), gains.ravel())[0, 1] > 0.5


def test_our_state_agrees_with_px4s_own_odometry_message():
    telemetry, state, compared = Telemetry(), None, 0
    to_enu, from_flu = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]), np.diag([1, -1, -1])
    for message, now in recorded("px4"):
        state = ((reading := telemetry.take(message, now)) and reading.state) or state
        if (
            message.get_type() == "ODOMETRY"
            and state
            and np.allclose(to_enu @ (message.x, message.y, message.z), state.position, atol=0.02)
        ):
            assert to_enu @ matrix_from_quaternion((*message.q[1:], message.q[0])) @ from_flu == pytest.approx(
                state.rotation, abs=0.1
            )
            compared += 1
    assert compared > 200


def test_px4s_integer_parameters_and_another_systems_messages():
    telemetry, ours, other = Telemetry(), mavlink.MAVLink(None, 3, 1), mavlink.MAVLink(None, 255, 190)
    for sender, message in (
        (other, mavlink.MAVLink_heartbeat_message(6, 8, 0, 0, 4, 3)),
        (ours, mavlink.MAVLink_heartbeat_message(2, 12, 0, 0, 4, 3)),
        (ours, mavlink.MAVLink_param_value_message(b"COM_OBL_RC_ACT", 5 * 2.0**-149, 6, 1, 0)),
        (other, mavlink.MAVLink_heartbeat_message(2, 3, 128, 4, 4, 3)),
    ):
        telemetry.take(ours.decode(bytearray(message.pack(sender))), 0)
    assert (telemetry.kind, telemetry.armed, telemetry.parameters) == ("px4", False, {"COM_OBL_RC_ACT": 5})


def test_stamps_follow_the_quickest_exchanges_without_a_step_and_survive_a_reboot():
    rng, clock, offset, errors = np.random.default_rng(0), Timesync(), 17 * 10**17, []
    for tick in range(900):
        boot = (tick % 600) * 33_000_000 + 5 * 10**9
        offset += 600 * 33_000_000 * (tick == 600)
        if tick % 6 == 0:
            there, back = (30e6 + rng.exponential(20e6, 2)).astype(int).tolist()
            clock.exchange(boot + offset - there, boot, boot + offset + back)
        errors.append(clock.stamp(boot, boot + offset + int(30e6 + rng.exponential(20e6))) - boot - offset)
    assert (
        max(np.abs(errors[60:600]).max(), np.abs(errors[660:]).max()) < 25e6
        and np.abs(np.diff(errors[:600])).max() < 7e6
    )


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("udp:127.0.0.1:14540", ("udp", "127.0.0.1", 14540)),
        (" UDPIN://localhost:1 ", ("udp", "localhost", 1)),
        ("tcp:127.0.0.1:5760", ("tcp", "127.0.0.1", 5760)),
        ("/dev/ttyTHS1", ("serial", "/dev/ttyTHS1", 921600)),
        ("serial:///dev/ttyACM0:57600", ("serial", "/dev/ttyACM0", 57600)),
        (
            "/dev/serial/by-path/pci-0000:00:14.0-usb-0:1:1.0,115200",
            ("serial", "/dev/serial/by-path/pci-0000:00:14.0-usb-0:1:1.0", 115200),
        ),
    ],
)
def test_addresses(text, address):
    assert parse_address(text) == Address(*address)


@pytest.mark.parametrize("text", ["14540", "udp:14540", "udp::14540", "tcp:host:99999", "flight.tlog"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(UavnavError, match="no MAVLink address"):
        parse_address(text)


def test_a_serial_port_carries_messages_among_noise():
    ours, theirs = os.openpty()
    heartbeat = mavlink.MAVLink_heartbeat_message(2, 3, 0, 0, 4, 3).pack(mavlink.MAVLink(None, 1, 1))
    with contextlib.closing(Link(f"{os.ttyname(theirs)}:57600")) as link:
        link.receive(0)
        os.write(ours, b"nsh> \r\n" + heartbeat)
        assert "HEARTBEAT" in [message.get_type() for _ in range(3) for message in link.receive(0.1)]
        link.mav.timesync_send(0, 5)
        assert mavlink.MAVLink(None).parse_buffer(os.read(ours, 100))[0].ts1 == 5
    os.close(ours)
    os.close(theirs)


def test_a_tcp_link_that_is_closed_is_opened_again():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        contextlib.closing(Link(f"tcp:127.0.0.1:{server.getsockname()[1]}")) as link,
    ):
        link.receive(0)
        server.accept()[0].close()
        assert link.receive(5) == [] and "closed" in link.error
        link.receive(0)
        server.accept()[0].close()
        assert link.error == ""


@both
def test_connecting_asks_for_streams_and_changes_nothing_else(kind):
    with StandIn(kind) as vehicle:
        autopilot = Autopilot(config_with(hardware__mavlink=vehicle.address))
        with contextlib.closing(autopilot.link):
            while not (readings := autopilot.listen(0.1)):
                pass
    assert readings[0].state.position == pytest.approx(vehicle.reset) and readings[0][1:3] == (True, False)
    assert not vehicle.commands and vehicle.streams[32] == pytest.approx(30)


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        (
            "px4",
            {"parameters": {"COM_OF_LOSS_T": 1.0, "COM_OBL_RC_ACT": 0}},
            ("COM_OF_LOSS_T to 0.3", "COM_OBL_RC_ACT to 5"),
        ),
        (
            "ardupilot",
            {"parameters": {"GUID_TIMEOUT": 3, "FS_THR_ENABLE": 1}},
            ("GUID_TIMEOUT to 0.3", "FS_THR_ENABLE to 3"),
        ),
        ("ardupilot", {"vehicle_type": mavlink.MAV_TYPE_FIXED_WING}, ("no multirotor",)),
    ],
)
def test_fly_refuses_in_one_line_that_says_what_to_set(kind, options, words):
    with StandIn(kind, **options) as vehicle:
        done = uavnav("fly", "--mavlink", vehicle.address, "--takeoff", "--goal", 5, 0)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and all(word in done.stderr for word in words)
    assert not vehicle.commands


@pytest.mark.parametrize(
    ("values", "has_radio", "allowed", "refused"),
    [
        ({"NAV_RCL_ACT": 2}, True, False, True),
        ({"NAV_RCL_ACT": 2}, False, False, False),
        ({"NAV_RCL_ACT": 2, "COM_RCL_EXCEPT": 4}, True, False, False),
        ({"COM_LOW_BAT_ACT": 3}, False, True, False),
        ({"COM_OBL_RC_ACT": 3}, False, True, True),
        ({"COM_OF_LOSS_T": math.nan}, False, True, True),
    ],
)
def test_a_return_is_refused_only_where_it_could_happen_unasked(values, has_radio, allowed, refused):
    assert (
        bool(unsafe_settings("px4", {"COM_OF_LOSS_T": 0.3, "COM_OBL_RC_ACT": 5} | values, has_radio, allowed))
        == refused
    )
