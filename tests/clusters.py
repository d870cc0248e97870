"""A real Ray cluster of two one-core nodes on loopback. Run as a program, it holds them until its input closes."""

import ipaddress
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import psutil


@contextmanager
def two_node_cluster():
    """Yields its address. The nodes work in a folder of their own, where no relative path of a test's leads."""
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder,
        patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex(32)),
    ):
        Path(folder, "ray").mkdir()  # Ray leaves the cluster's address there
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = subprocess.Popen(
            [sys.executable, __file__], cwd=folder, env=os.environ | {"RAY_TMPDIR": folder}, text=True, **pipes
        )
        try:
            address = holder.stdout.readline().strip()
            assert address, "the cluster didn't start"
            yield address
        finally:
            processes = family(holder.pid)
            holder.stdin.close()
            for process in psutil.wait_procs(processes, timeout=10)[1]:
                process.kill()
            holder.stdout.close()
            holder.wait()


def family(pid=None):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def sockets_of(processes):
    """Each as its process's name and psutil's connection."""
    found = []
    for process in processes:
        try:
            found += [(process.name(), each) for each in process.net_connections("inet")]
        except psutil.NoSuchProcess:
            continue
    return found


def is_loopback(ip):
    address = ipaddress.ip_address(ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _hold():
    from playfield.run.cluster.connecting import privately

    with privately():
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "resources": {"TPU": 0}, "include_dashboard": False}
        cluster = Cluster()
        try:
            cluster.add_node(**node)
            cluster.add_node(**node)
            print(cluster.address, flush=True)
            sys.stdin.read()
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    _hold()
