"""Send arrays to a device without waiting for it."""

import torch
from torch import Tensor

from playfield.kit.threads import map_slices
from playfield.spec.steps import Array

_COPYING_THREADS, _BYTES_PER_THREAD = 4, 2**20  # one thread copies far slower than the bus carries


def sent(values: Array | Tensor, device: torch.device) -> Tensor:
    """On that device. If it is CUDA, `values` may be overwritten at once, while a pinned copy is still on its way.

    PyTorch reuses pinned memory, but only once its transfer is over.
    """
    source = values if isinstance(values, Tensor) else torch.from_numpy(values)
    if device.type != "cuda":
        return source if device.type == "cpu" else source.to(device)
    with torch.inference_mode(False):  # that mode is a thread's own, and other threads write here
        pinned = torch.empty(source.shape, dtype=source.dtype, pin_memory=True)
    if threads := min(source.nbytes // _BYTES_PER_THREAD, _COPYING_THREADS):
        map_slices(lambda part: pinned[part].copy_(source[part]), len(source), threads)
    else:
        pinned.copy_(source)
    return pinned.to(device, non_blocking=True)
