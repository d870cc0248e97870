"""What each of Ray Train's workers runs: set the job up, then carry out orders until there are no more."""

import gc
import pickle
import traceback
import uuid
from contextlib import ExitStack
from typing import Any

import ray
from ray.train import get_context
from ray.train.collective import broadcast_from_rank_zero
from torch.distributed import Store  # type: ignore[attr-defined]

from playfield.learn.optimizer import DivergenceError
from playfield.learn.peers import PeerLostError, Peers
from playfield.run.cluster.shifts import begin_shift
from playfield.spec.errors import PlayfieldError


class _Noticeboard(Store):
    """Where the workers of one attempt leave their addresses for each other. It opens no port."""

    def __init__(self, foreman: Any, attempt: str) -> None:
        super().__init__()
        self._foreman, self._attempt = foreman, attempt

    def set(self, key: str, value: Any) -> None:
        ray.get(self._foreman.post.remote(self._attempt + key, value))

    def get(self, key: str) -> bytes:
        return ray.get(self._foreman.read.remote(self._attempt + key))

    def wait(self, keys: list[str], timeout: object = None) -> None:
        for key in keys:
            self.get(key)


def work(foreman: Any, job: bytes) -> None:
    """It raises only if a peer is lost, and then Ray Train starts all again. Any other error would recur."""
    rank, count = get_context().get_world_rank(), get_context().get_world_size()
    attempt = broadcast_from_rank_zero(uuid.uuid4().hex)
    peers = Peers(_Noticeboard(foreman, attempt), rank, count, ray.util.get_node_ip_address())
    try:
        with ExitStack() as stack:
            shift, reply = begin_shift(pickle.loads(job), peers, stack), None
            gc.freeze()  # so that collections don't sift all that was imported
            while order := ray.get(foreman.report.remote(attempt, rank, pickle.dumps(reply, protocol=5))):
                reply = shift.carry_out(pickle.loads(order))
    except PeerLostError:
        if not ray.get(foreman.is_dismissed.remote()):
            raise
    except Exception as error:
        ray.get(foreman.report.remote(attempt, rank, pickle.dumps(_portable(error)), is_error=True))
    finally:
        peers.close()


def _portable(error: Exception) -> Exception:
    if isinstance(error, PlayfieldError):
        return (DivergenceError if isinstance(error, DivergenceError) else PlayfieldError)(str(error))
    if isinstance(error, MemoryError):
        return MemoryError()
    return RuntimeError(f"In a worker:\n{''.join(traceback.format_exception(error))}")
