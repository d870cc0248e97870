"""Take in a user's module as an encoder: try a copy of it, and find out now whatever would go wrong later."""

import copy
import importlib.util
import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from playfield.config.schema import BehaviorSettings
from playfield.formats.models import weights_of
from playfield.nets.own_encoder import EncoderDesign
from playfield.nets.policy import PolicyDesign
from playfield.spec.errors import PlayfieldError, suggest

Encoders = nn.Module | Mapping[str, nn.Module] | None  # one for every behavior, or for some by name
_MODAL = nn.modules.batchnorm._BatchNorm, nn.modules.dropout._DropoutNd  # which differ in train mode
_ROWS, _TOLERANCE = 5, 1e-3
_NUDGE = 0.05  # of the weights, to tell those that the graph takes in from any that it has kept a copy of
logger = logging.getLogger("playfield")


def encoder_for(encoders: Encoders, behavior: str) -> nn.Module | None:
    module = encoders.get(behavior) if isinstance(encoders, Mapping) else encoders
    if not isinstance(module, nn.Module | None):
        raise PlayfieldError(f"encoder must be an instance of torch.nn.Module, not {module!r}.")
    return module


def require_behaviors(encoders: Encoders, behaviors: list[str]) -> None:
    for name in encoders if isinstance(encoders, Mapping) else ():
        if name not in behaviors:
            raise PlayfieldError(f"encoder: there is no behavior '{name}'. {suggest(name, behaviors)}")


def require_same_encoder(saved: PolicyDesign, wanted: PolicyDesign, source: object) -> None:
    if saved.encoder and not wanted.encoder:
        raise PlayfieldError(
            f"{source} was trained with the encoder {saved.encoder.name}, and training it further needs that module. "
            f"Pass it from Python: playfield.train(..., encoder={saved.encoder.name}(...))."
        )
    if wanted.encoder and not saved.encoder:
        raise PlayfieldError(f"{source} was trained without an encoder of your own. Leave out encoder=.")


def with_encoder(design: PolicyDesign, settings: BehaviorSettings, given: nn.Module | None, seed: int) -> PolicyDesign:
    """`given` itself is left as it is."""
    if given is None:
        return design
    if settings.trainer_type == "evolution" or design.network.autoencoder:
        raise PlayfieldError("An encoder of your own learns by gradients, so not with evolution or an autoencoder.")
    if not (design.images or design.input_size):
        raise PlayfieldError("An encoder of your own reads an image or vectors, and this network reads only sets.")
    if not importlib.util.find_spec("onnxscript"):
        raise PlayfieldError('An encoder of your own needs onnxscript. Install it: pip install "playfield[encoder]"')
    name = type(given).__name__
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)  # for the example, and for the weights of lazy layers
        module, example = copy.deepcopy(given).cpu().float().eval(), torch.rand(_ROWS, *design.encoder_input)
        size, multiplications = _try_out(name, module, example)
        graph = _exported(name, module, example, size)
    if any(isinstance(each, _MODAL) for each in module.modules()):
        logger.warning(f"{name} trains in eval mode: dropout is off, and batch norm keeps the statistics that it has.")
    weights = sum(each.numel() for each in module.parameters())
    return replace(design, encoder=EncoderDesign(name, size, weights, multiplications, graph, module))


def _try_out(name: str, module: nn.Module, example: Tensor) -> tuple[int, int]:
    """The size of its code, and its multiplications for a row."""
    from torch.utils.flop_counter import FlopCounterMode

    given = f"a float32 tensor {['batch', *example.shape[1:]]}".replace("'", "")
    try:
        code, alone = module(example.clone()), module(example[-1:].clone())
    except Exception as error:
        raise PlayfieldError(f"The encoder {name} fails on {given}: {error}") from error
    if not isinstance(code, Tensor) or code.ndim != 2 or len(code) != _ROWS or alone.shape != code[-1:].shape:
        found = f"{list(code.shape)} for {_ROWS} rows" if isinstance(code, Tensor) else type(code).__name__
        raise PlayfieldError(f"Given {given}, the encoder {name} must return one tensor [batch, size], not {found}.")
    if not _is_close(alone, code[-1:]):
        raise PlayfieldError(
            f"The encoder {name} must give a row the same finite code every time, whatever other rows come with it. "
            "In eval mode it draws random numbers, keeps state, or uses the batch's statistics."
        )
    _set_aside_idle(module, code)
    with FlopCounterMode(display=False) as counter:
        module(example.clone())
    return code.shape[1], counter.get_total_flops() // (2 * _ROWS)


def _set_aside_idle(module: nn.Module, code: Tensor) -> None:
    """Frozen and unused parameters become buffers of the same names, which are saved and which no optimiser sees."""
    free = [each for each in module.parameters() if each.requires_grad]
    slopes = torch.autograd.grad(code.sum(), free, allow_unused=True) if code.requires_grad else ()
    learning = {each for each, slope in zip(free, slopes, strict=False) if slope is not None}
    for owner in module.modules():
        for key, parameter in list(owner.named_parameters(recurse=False, remove_duplicate=False)):
            if parameter not in learning:
                delattr(owner, key)
                owner.register_buffer(key, parameter.detach())


def _exported(name: str, module: nn.Module, example: Tensor, size: int) -> np.ndarray:
    from playfield.formats.onnx_encoders import UNITY_OPSET, Replica, trace

    logger.info(f"Tracing the encoder {name} into ONNX, so that the run plays and exports without its code.")
    try:
        model, trained = trace(copy.deepcopy(module), example[:-2].clone()), copy.deepcopy(module)
        graph = np.frombuffer(model.SerializeToString(), np.uint8)
        with torch.no_grad():
            for each in trained.parameters():
                each.add_(_NUDGE * torch.randn_like(each) * (each.abs().mean() + _NUDGE))
            replica = Replica(graph, weights_of(trained), example.shape[1:], size)
            if not _is_close(replica(example), trained(example.clone())):
                raise ValueError("its ONNX gives other results")
    except Exception as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise PlayfieldError(f"The encoder {name} can't be exported to ONNX, as every model is: {reason}.") from error
    if (opset := model.opset_import[0].version) > UNITY_OPSET:
        logger.info(f"{name} needs ONNX opset {opset}, and Unity documents those up to {UNITY_OPSET}.")
    return graph


def _is_close(actual: Tensor, expected: Tensor) -> bool:
    return bool((actual - expected).abs().max() <= _TOLERANCE * (1 + expected.abs().max()))
