"""Choose where, in what precision and on how many threads a run trains."""

import ctypes
import importlib
import platform
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings, PPOSettings
from playfield.learn.actors import PolicyActor
from playfield.learn.optimizer import optimizer_for
from playfield.nets.layers import Gradients
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Decisions

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}
_MOST_THREADS = 4  # each also runs Python between its tensor operations, and they take turns at that
# Multiplications in a minibatch's forward pass. Below these, overheads outweigh what bf16 or a GPU could gain.
_WORTH_BF16, _WORTH_TIMING_A_GPU = 50_000_000, 100_000_000
_NETWORKS = {"sac": 4, "poca": 4}  # roughly their work with critics, over that of the actor, which is all the design
_CLEARLY_FASTER = 0.75  # so that noise in the timing seldom decides
_MALLOC_SETTINGS = {-1: 2**28, -2: 2**26, -3: 2**25}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD


def default_threads() -> int:
    return min(torch.get_num_threads(), _MOST_THREADS)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Playfield shares out batches itself (see `kit.threads`), and PyTorch's or BLAS's threads would fight that."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    importlib.import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def keep_freed_memory() -> None:
    """By default glibc hands each large tensor back to the system, and the next one pays for every page again."""
    if platform.libc_ver()[0] == "glibc":
        for setting, size in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, size)


def settle_hardware(config: Config, designs: Mapping[str, PolicyDesign]) -> None:
    """Fill in the device and the precision where the config leaves them open."""
    hardware = config.torch_settings
    work = {name: _multiplications_at_once(config.behavior(name), design) for name, design in designs.items()}
    largest, sees = max(work, key=work.__getitem__), any(design.images for design in designs.values())

    def precision_on(device: str) -> Literal["fp32", "bf16"]:
        worthwhile = device == "cpu" and (sees or work[largest] >= _WORTH_BF16) and _has_native_bf16()
        return hardware.precision or ("bf16" if worthwhile else "fp32")

    if hardware.device is None:
        hardware.device = "cpu"
        if (
            isinstance(config.behavior(largest).hyperparameters, PPOSettings)
            and work[largest] >= _WORTH_TIMING_A_GPU
            and (gpu := _available_gpu())
        ):
            on_gpu, on_cpu = (
                seconds_per_step(config, largest, designs[largest], d, precision_on(d)) for d in (gpu, "cpu")
            )
            hardware.device = gpu if on_gpu < _CLEARLY_FASTER * on_cpu else "cpu"
    hardware.precision = precision_on(hardware.device)
    if sees or hardware.precision == "bf16":
        keep_freed_memory()
    require_device(hardware.device, hardware.precision)


def require_device(device: str, precision: str) -> None:
    try:
        torch.zeros(1, device=device, dtype=PRECISIONS[precision])
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:  # which one depends on the build
        raise PlayfieldError(
            f"PyTorch can't use the device {device} in {precision} here "
            f"({str(error).splitlines()[0]}). Use --torch-device cpu."
        ) from error


def seconds_per_step(config: Config, behavior: str, design: PolicyDesign, device: str, precision: str) -> float:
    """Time the network's part of training, acting and learning, on made-up data."""
    ppo, threads = config.behavior(behavior).hyperparameters, threads_for(config, device)
    assert isinstance(ppo, PPOSettings)
    policy = Policy(design).to(device)
    policy.precision = PRECISIONS[precision]
    games, batch = config.game.count or 1, min(ppo.batch_size, 8192)
    observations = tuple(np.zeros((max(games, batch), *sensor.shape), sensor.dtype) for sensor in design.spec.sensors)
    decisions = Decisions(
        agents=np.arange(games), observations=tuple(o[:games] for o in observations), rewards=np.zeros(games, "f4")
    )
    actor, optimizer = PolicyActor(policy, 0, threads=threads), optimizer_for(policy, ppo, threads)
    inputs = policy.prepare(observations)

    def differentiate(rows: slice, gradients: Gradients) -> list[float]:
        *_, backward = policy.trace([column[rows] for column in inputs])
        backward(policy.log_std, gradients)
        return []

    def attempt() -> float:  # both halves wait for the device, since both read a result back
        start = time.perf_counter()
        actor.act(decisions)
        acted = time.perf_counter()
        optimizer.descend(differentiate, batch, rate=0.0)
        return (acted - start) / games + (time.perf_counter() - acted) / batch * ppo.num_epoch

    return min(attempt() for _ in range(5))


def threads_for(config: Config, device: str | None) -> int:
    """Threads for the network. A GPU takes each batch whole."""
    return (config.torch_settings.threads or 1) if device == "cpu" else 1


def _multiplications_at_once(settings: BehaviorSettings, design: PolicyDesign) -> int:
    """That PyTorch does. Of an evolving policy it runs only the encoders."""
    if isinstance(own := settings.hyperparameters, EvolutionSettings):
        return own.games * sum(each.multiplications for each in design.encoders)
    return own.batch_size * design.multiplications * _NETWORKS.get(settings.trainer_type, 1)


def _has_native_bf16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _available_gpu() -> str | None:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
