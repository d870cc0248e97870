"""An imitation of a CUDA device, whose tensors really are on the CPU.

It refuses what CUDA refuses: mixing devices, `numpy()` without a copy, and in a graph any transfer or look at a value.
A graph replays its recorded operations on the same memory, and runs no Python of ours. Streams do nothing, so this
says nothing of races, of cuDNN or of speed.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
_READS = {"numpy", "item", "tolist", "cpu", "__bool__", "__float__", "__int__", "__array__", "nonzero"}
_MAY_MIX = {"copy_", "__setitem__", "__getitem__", "__set__", "_has_compatible_shallow_copy_type", "grad"}
state = SimpleNamespace(capturing=False, may_wait=True)


def is_there(tensor):
    return hasattr(tensor.untyped_storage(), "is_mocked")


def put_there(result):
    for each in tensors_in(result):
        each.untyped_storage().is_mocked = True
    return result


def tensors_in(*things):
    return [each for each in tree_leaves(things) if isinstance(each, Tensor)]


def wait(name):
    if state.capturing or not state.may_wait:
        raise RuntimeError(f"{name} waits for the device")


class Placement(TorchFunctionMode):
    """Follows which memory is the device's."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        if set(types) - {Tensor, torch.nn.Parameter} or torch.compiler.is_exporting():  # its tensors have no memory
            return function(*args, **kwargs)
        tensors = tensors_in(args, kwargs)
        there = [is_there(each) for each in tensors]
        if name == "__get__" and (asked := getattr(function.__self__, "__name__", "")) in (
            "device",
            "is_cuda",
            "is_cpu",
        ):
            return {"device": CUDA if there[0] else CPU, "is_cuda": there[0], "is_cpu": not there[0]}[asked]
        if name in ("to", "cpu", "cuda"):
            return self.move(name, *args, **kwargs)
        if name in ("_parse_to", "view_as"):
            return function(*args, **kwargs)
        kwargs.pop("pin_memory", None)
        if (device := kwargs.pop("device", None)) is not None:
            made = function(*args, **kwargs)
            if name in ("tensor", "as_tensor"):
                return self.move("to", made, device)
            return put_there(made) if torch.device(device).type == "cuda" else made
        if not any(there):
            return function(*args, **kwargs)
        if name in _READS:
            wait(name)
        if name in ("numpy", "__array__"):
            if not kwargs.get("force"):
                raise TypeError("can't convert a cuda tensor to numpy")
            return function(*args, **kwargs).copy()
        if any(each.dim() and not is_on for each, is_on in zip(tensors, there, strict=True)):
            if name not in _MAY_MIX:
                raise RuntimeError(f"{name} expected all tensors to be on the same device")
            if name in ("copy_", "__setitem__", "__getitem__"):
                wait(name)
        result = function(*args, **kwargs)
        if name == "grad":  # each is where its input is
            inputs = tensors_in(args[1])
            return tuple(
                put_there(g.clone()) if is_there(x) else g.clone() for g, x in zip(result, inputs, strict=True)
            )
        return result if name in ("copy_", "__get__") else put_there(result)

    def move(self, name, tensor, *args, copy=False, **kwargs):
        device, dtype, non_blocking, _ = torch._C._nn._parse_to(*(args if name == "to" else [name]), **kwargs)
        was = is_there(tensor)
        goes = was if device is None else device.type == "cuda"
        if goes != was and (state.capturing or not non_blocking):
            wait("A transfer")
        moved = tensor.to(dtype or tensor.dtype, copy=copy or goes != was)
        return put_there(moved) if goes else moved


class Graph(TorchDispatchMode):
    def capture_begin(self, pool, capture_error_mode):
        self.operations, self.overwritten, state.capturing = [], [], True
        self.__enter__()

    def capture_end(self):
        """A capture runs nothing, so all that it wrote is undone."""
        self.__exit__(None, None, None)
        state.capturing = False
        with torch.no_grad(), torch._C.DisableTorchFunction():
            for tensor, before in reversed(self.overwritten):
                tensor.data.copy_(before)

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, schema = kwargs or {}, operation._schema
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags):
            wait(operation)
        given = dict(zip((each.name for each in schema.arguments), args, strict=False)) | kwargs
        written = tensors_in([given.get(a.name) for a in schema.arguments if a.alias_info and a.alias_info.is_write])
        self.overwritten += [(each, each.clone()) for each in written]
        result = operation(*args, **kwargs)
        if not operation.is_view and torch.Tag.inplace_view not in operation.tags:
            self.operations.append((operation, args, kwargs, [] if written else tensors_in(result)))
        return result

    def replay(self):
        with torch.no_grad(), torch._C.DisableTorchFunction():
            for operation, args, kwargs, outputs in self.operations:
                for output, value in zip(outputs, tensors_in(operation(*args, **kwargs)), strict=False):
                    output.data.copy_(value)

    def pool(self):
        return None


@contextmanager
def mock_cuda(monkeypatch):
    stream = SimpleNamespace(wait_stream=lambda other: None, device=CUDA)
    replacements = {
        "CUDAGraph": Graph,
        "Stream": lambda device: stream,
        "current_stream": lambda device: stream,
        "stream": nullcontext,
        "get_device_capability": lambda device: (9, 0),
        "set_sync_debug_mode": lambda mode: setattr(state, "may_wait", mode != "error"),
        "_sleep": lambda cycles: None,
        "_lazy_init": lambda: None,
    }
    for name, value in replacements.items():
        monkeypatch.setattr(torch.cuda, name, value)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM keeps a workspace that can't be replayed
    with Placement():
        yield
