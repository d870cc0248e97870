"""Choose where, in what precision and on how many threads a run trains."""

import ctypes
import importlib
import logging
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import torch
from threadpoolctl import threadpool_limits

from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings
from playfield.nets.policy import Policy, PolicyDesign
from playfield.run.timing import minibatch_plan, seconds_per_step
from playfield.spec.errors import PlayfieldError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}
_MOST_THREADS = 4  # each also runs Python between its tensor operations, and they take turns at that
_MOST_GAME_THREADS = 16  # beside a GPU they run only games
# Multiplications in a minibatch's forward pass. Below these, overheads outweigh what bf16 or a GPU could gain.
_WORTH_BF16, _WORTH_TIMING_A_GPU, _WORTH_BF16_ON_A_GPU = 50_000_000, 100_000_000, 1_000_000_000
_WORTH_STARTING_A_GPU = 2 * 10**12  # multiplications in a whole run, which take a CPU ten seconds or more
_GAIN_FROM_A_GPU = "ppo", "a2c"  # the other trainers wait for it many times a step
_AMPERE = 8, 0  # the first of NVIDIA's generations with bf16
_NETWORKS = {"sac": 4, "poca": 4}  # roughly their work with critics, over that of the actor, which is all the design
_CLEARLY_FASTER = 0.75  # so that noise in the timing seldom decides
_MALLOC_SETTINGS = {-1: 2**28, -2: 2**26, -3: 2**25}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD


def default_threads(device: str | None = None) -> int:
    return min(torch.get_num_threads(), _MOST_THREADS if device in (None, "cpu") else _MOST_GAME_THREADS)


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
        worthwhile = sees or work[largest] >= (_WORTH_BF16 if device == "cpu" else _WORTH_BF16_ON_A_GPU)
        return hardware.precision or ("bf16" if worthwhile and _has_native_bf16(device) else "fp32")

    def seconds_on(device: str) -> float:
        policy = Policy(designs[largest]).to(device)
        policy.precision = PRECISIONS[precision_on(device)]
        return seconds_per_step(policy, config.behavior(largest), config.game.count or 1, threads_for(config, device))

    if hardware.device is None:
        all_gain = all(config.behavior(name).trainer_type in _GAIN_FROM_A_GPU for name in designs)
        gpu = _available_gpu() if all_gain and _is_long(config.behavior(largest), designs[largest]) else None
        hardware.device = _faster(gpu, seconds_on) if gpu else "cpu"
    require_device(hardware.device, hardware.precision or "fp32")
    hardware.precision = precision_on(hardware.device)
    if sees or hardware.precision == "bf16":
        keep_freed_memory()


def require_device(device: str, precision: str) -> None:
    try:
        torch.zeros(1, device=device, dtype=PRECISIONS[precision])
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:  # which one depends on the build
        raise PlayfieldError(
            f"PyTorch can't use the device {device} in {precision} here "
            f"({str(error).splitlines()[0]}). Use --torch-device cpu."
        ) from error


def threads_for(config: Config, device: str | None) -> int:
    """Threads for the network. A GPU takes each batch whole."""
    return (config.torch_settings.threads or 1) if device == "cpu" else 1


def _is_long(settings: BehaviorSettings, design: PolicyDesign) -> bool:
    """Whether a GPU could repay the seconds that it takes to start."""
    size, passes = minibatch_plan(settings)
    in_all = settings.max_steps * design.multiplications * (1 + 3 * passes)  # going back takes two forward passes
    return size * design.multiplications >= _WORTH_TIMING_A_GPU and in_all >= _WORTH_STARTING_A_GPU


def _faster(gpu: str, seconds_on: Callable[[str], float]) -> str:
    try:
        on_gpu = seconds_on(gpu)
    except RuntimeError as error:  # too old for this PyTorch, or too full
        logging.getLogger("playfield").warning(f"Training on the CPU, since {gpu} failed: {str(error).splitlines()[0]}")
        return "cpu"
    return gpu if on_gpu < _CLEARLY_FASTER * seconds_on("cpu") else "cpu"


def _multiplications_at_once(settings: BehaviorSettings, design: PolicyDesign) -> int:
    """That PyTorch does. Of an evolving policy it runs only the encoders."""
    if isinstance(own := settings.hyperparameters, EvolutionSettings):
        return own.games * sum(each.multiplications for each in design.encoders)
    return own.batch_size * design.multiplications * _NETWORKS.get(settings.trainer_type, 1)


def _has_native_bf16(device: str) -> bool:
    if device != "cpu":
        return device.startswith("cuda") and torch.cuda.get_device_capability(device) >= _AMPERE
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _available_gpu() -> str | None:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
