"""A worker process: it makes shards and calls their methods, as pickled requests tell it to."""

import faulthandler
import gc
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

from playfield.envs.outside.faults import blame
from playfield.envs.outside.messages import pack_steps, unpack_actions
from playfield.envs.outside.names import is_parallel
from playfield.envs.outside.parallel import ParallelShard
from playfield.envs.outside.shards import GymnasiumShard, Shard
from playfield.envs.outside.sources import Source
from playfield.spec.errors import PlayfieldError

_PARENT_CHECK_SECONDS = 1.0


def make_shard(source: Source, copies: range, count: int, made: Any = None) -> Shard:
    """`made` is the first of these copies, if there is one already."""
    envs = [source.make() if made is None else made, *(source.make() for _ in copies[1:])]
    if len({id(env.unwrapped) for env in envs}) < len(envs):
        raise PlayfieldError(f"{source.name} must make a new environment in each call. Or give the environment itself.")
    return (ParallelShard if is_parallel(envs[0]) else GymnasiumShard)(source, envs, copies.start, count)


def serve(requests: IO[bytes], replies: IO[bytes], parent: int) -> None:
    """Until the requests end, which they also do when the parent is killed. `open` and `close` get no reply."""
    faulthandler.enable(replies, all_threads=False)  # after a crash, the parent reads where it was
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    shards: dict[int, Shard] = {}
    failures: dict[int, str] = {}  # of opening
    with suppress(EOFError, OSError, pickle.UnpicklingError, KeyboardInterrupt):
        while True:
            key, name, method, arguments = pickle.load(requests)
            if method == "open":
                try:
                    shards[key] = _open(*arguments)
                except Exception as error:
                    failures[key] = str(error) or type(error).__name__
            elif method == "close":
                _close(shards.pop(key, None))
            else:
                answer = failures.pop(key, "") if method == "check" else _call(shards[key], name, method, arguments)
                replies.write(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
                replies.flush()
    for shard in shards.values():
        _close(shard)
    gc.freeze()  # the parent is waiting, and nothing need be collected on the way out


def _open(paths: list[str], folder: str, source: bytes, copies: range, count: int) -> Shard:
    sys.path[:] = paths
    os.chdir(folder)
    return make_shard(pickle.loads(source), copies, count)


def _call(shard: Shard, name: str, method: str, arguments: tuple[Any, ...]) -> Any:
    try:
        if method == "step":
            return pack_steps(shard.step(unpack_actions(arguments[0]), arguments[1]))
        return pack_steps(shard.reset(*arguments)) if method == "reset" else shard.flatten(*arguments)
    except BaseException as error:  # also `sys.exit`, and an interrupt meant for this process alone
        return blame(error, f"{name} failed")


def _close(shard: Shard | None) -> None:
    with suppress(Exception):  # nobody is listening
        if shard:
            shard.close()


def _leave_with(parent: int) -> None:
    """For a copy that is stuck in a step, and so never sees the requests end."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(1)
