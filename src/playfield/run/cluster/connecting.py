"""Start a Ray that only this machine can reach, or join a cluster."""

import importlib.util
import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch

from playfield import __version__
from playfield.spec.errors import PlayfieldError

INSTALL_HINT = 'Workers and sweeps need an extra. Install it with: pip install "playfield[ray]"'
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this makes loopback the node's address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_worker_niceness": "0",  # by default any other program would starve them
}
# Even with no dashboard and no usage statistics, the first asks cloud metadata services where it runs. Nothing turns
# that off but not starting it. The others serve autoscaling and the console.
_NOT_STARTED = "start_api_server", "start_monitor", "start_log_monitor"
_NO_TPUS = {"TPU": 0}  # where it finds one, Ray asks Google's metadata service about it
_LOCAL = {"playfield": "local"}  # the label of a node that was started here
_NEEDED = "ray", "pyarrow", "pandas"
_OBJECT_STORE_BYTES = 2**30
_ANSWER_SECONDS = 5


class Cluster(NamedTuple):
    cores: list[int]  # of each node that has any
    is_local: bool  # it was started here, and ends with this context or one around it


class Room(NamedTuple):
    """For a sweep's trials."""

    resources: dict[str, int]  # that each needs
    slots: int  # how many can train at once
    is_local: bool


@contextmanager
def connected(address: str | None = None) -> Iterator[Cluster]:
    """Join the cluster at `address`, or else start a Ray here.

    If the program has connected to Ray by itself, that connection is used and stays open.
    """
    with ExitStack() as stack:
        ray = _import_ray()
        if not ray.is_initialized():
            _connect(ray, address, stack)
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
        is_local = any(_LOCAL.items() <= node["Labels"].items() for node in nodes)
        if not is_local:
            _require_playfield(ray, nodes)
        yield Cluster([int(node["Resources"]["CPU"]) for node in nodes], is_local)


@contextmanager
def privately() -> Iterator[None]:
    """Ray's processes that start meanwhile listen on loopback only, and ask nothing of any other machine."""
    _import_ray()
    from ray._private import node, ray_constants

    unstarted: dict[str, Any] = {name: lambda *_, **__: None for name in _NOT_STARTED}
    with (
        patch.dict(os.environ, _PRIVATE),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # which was read on import
        patch.multiple(node.Node, **unstarted),
    ):
        yield


def _import_ray() -> Any:
    if not all(map(importlib.util.find_spec, _NEEDED)):
        raise PlayfieldError(INSTALL_HINT)
    return importlib.import_module("ray")


def _connect(ray: Any, address: str | None, stack: ExitStack) -> None:
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    inherited: dict[str, str] = {}
    if address:
        _require_answer(address)
        _require_node_here(address)
    else:
        short = "/tmp" if sys.platform == "darwin" else None  # its usual one is too long for a socket's path
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ray", dir=short, ignore_cleanup_errors=True))
        stack.enter_context(_own_token())
        options |= {"resources": _NO_TPUS, "object_store_memory": _OBJECT_STORE_BYTES}
        options |= {"include_dashboard": False, "_temp_dir": folder, "labels": _LOCAL}
        inherited["TMPDIR"] = folder  # so that a process that is killed leaves no files behind
    stack.enter_context(patch("ray._private.worker._worker_logs_enabled", False))  # it would print of each death
    stack.callback(ray.shutdown, wait_for_processes=True)
    with privately(), patch.dict(os.environ, inherited), _own_termination():
        try:
            ray.init(address or "local", **options)
        except (ConnectionError, RuntimeError, ValueError, OSError) as error:
            action = f"join the Ray cluster at {address}" if address else "start Ray"
            raise PlayfieldError(f"Can't {action}: {error.__cause__ or error}") from error


@contextmanager
def _own_token() -> Iterator[None]:
    """It keeps this machine's other users out. Ray would otherwise write one into the user's home."""
    forget = importlib.import_module("ray._raylet").AuthenticationTokenLoader.instance().reset_cache
    with patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex(32)):
        forget()
        try:
            yield
        finally:
            forget()


@contextmanager
def _own_termination() -> Iterator[None]:
    """`ray.init` takes SIGTERM over, and a run would no longer be saved on it."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _require_answer(address: str) -> None:
    """Ray would try for minutes."""
    host, _, port = address.rpartition(":")
    if address == "auto":
        return
    if "://" in address or not (host and port.isdecimal() and int(port) < 2**16):
        raise PlayfieldError(f"--address takes the HOST:PORT that `ray start --head` printed, or auto, not {address}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _ANSWER_SECONDS).close()
    except OSError as error:
        raise PlayfieldError(f"No Ray cluster answers at {address}: {error.strerror or error}.") from error


def _require_node_here(address: str) -> None:
    """Ray would look for a minute."""
    from ray._private.services import find_node_ids

    if not find_node_ids():
        raise PlayfieldError(
            "This machine must be a node of the cluster. Join it, with no cores to give if you like: "
            f"ray start --address {'HOST:PORT' if address == 'auto' else address} --num-cpus 0"
        )


def _require_playfield(ray: Any, nodes: list[dict[str, Any]]) -> None:
    def version() -> str | None:  # a nested function travels whole, so it runs where Playfield is missing
        import importlib.util

        is_whole = all(map(importlib.util.find_spec, ("playfield", *_NEEDED)))
        return importlib.import_module("playfield").__version__ if is_whole else None

    ask = ray.remote(num_cpus=0)(version)
    found = ray.get([ask.options(label_selector={"ray.io/node-id": node["NodeID"]}).remote() for node in nodes])
    for node, there in zip(nodes, found, strict=True):
        if there != __version__:
            raise PlayfieldError(
                f"The node {node['NodeManagerAddress']} has {f'Playfield {there}' if there else 'no playfield[ray]'}, "
                f'and this machine has {__version__}. Run there: pip install "playfield[ray]=={__version__}"'
            )
