import socket
import sys
from pathlib import Path

import pytest
from players import free_port

from playfield import PlayfieldError
from playfield.envs.unity import builds
from playfield.envs.unity.launch import Launch
from playfield.envs.unity.port import Port

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def lay_out(*paths):
    for path in map(Path, paths):
        (path if path.name.endswith("Data") else path.parent).mkdir(parents=True, exist_ok=True)
        path.touch()


@pytest.mark.parametrize(
    ("system", "program", "others"),
    [
        ("linux", "out/My Game v1.2.x86_64", ["out/My Game v1.2_Data"]),
        ("win32", "out/My Game v1.2.exe", ["out/My Game v1.2_Data", "out/A UnityCrashHandler64.exe"]),
        ("darwin", "out/My Game v1.2.app/Contents/MacOS/Game", ["out/My Game v1.2.app/Contents/Resources/Data"]),
    ],
)
def test_a_build_is_found_with_any_systems_suffix_or_none(monkeypatch, system, program, others):
    lay_out(program, *others)
    monkeypatch.setattr(builds.sys, "platform", system)
    names = [f"out/My Game v1.2{suffix}" for suffix in ("", *builds.SUFFIXES)] + ["out"] * (system != "darwin")
    assert {builds.find_program(name) for name in names} == {Path(program).absolute()}
    assert builds.was_built_by_unity(Path(program))
    assert builds.find_program("out/Other") is None


def test_only_the_first_copy_draws_for_a_monitor_and_the_users_own_log_wins():
    launch = Launch.of("Game", {"no_graphics_monitor": True, "base_port": 6000})
    log = Path("Player.log")
    assert launch.arguments(0, log) == ["--mlagents-port", "6000", "-logFile", str(log.absolute())]
    own = launch.changed({"env_args": ["-LOGFILE", "my.log", "--level", "a b"]})
    assert own.arguments(2, log) == ["-nographics", "-batchmode", "--mlagents-port", "6002", *own.env.env_args]
    assert own.own_log == Path("my.log")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 2}, "only one Editor"),
        ({"num_envs": 0}, "--num-envs"),
        ({"time_scale": -1}, "--time-scale"),
        ({"quality_level": 2**40}, "quality_level can be at most"),
        ({"no_graphic": True}, "Did you mean 'no_graphics'"),
        ({"listen": "everywhere"}, "IP address"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(PlayfieldError, match=message):
        Launch.of(None, options)


def test_a_port_that_is_taken_says_so_even_if_its_holder_would_share_it():
    options = {"reuse_port": True} if hasattr(socket, "SO_REUSEPORT") else {}
    with socket.create_server(("127.0.0.1", 0), **options) as holder, pytest.raises(PlayfieldError, match="base-port"):
        Port("127.0.0.1", holder.getsockname()[1], print)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the kernel's table of sockets")
def test_the_server_listens_on_loopback_alone():
    port = Port(Launch.of(None, {}).listen, number := free_port(), print)
    tables = [path for name in ("tcp", "tcp6") if (path := Path("/proc/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text(encoding="ascii").splitlines()]
    port.close()
    listening = {row[1].partition(":")[0] for row in rows if row[1].endswith(f":{number:04X}") and row[3] == "0A"}
    assert listening
    assert listening <= {"0100007F", "0" * 16 + "FFFF00000100007F", "0" * 24 + "01000000"}
