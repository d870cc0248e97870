"""A critic that values actions: Q, for SAC."""

from collections.abc import Callable

import torch
from torch import Tensor

from playfield.nets import dense
from playfield.nets.layers import Gradients, as_type, kernel
from playfield.nets.memory import Recall
from playfield.nets.policy import Inputs, PolicyDesign
from playfield.nets.senses import Intake, Senses
from playfield.nets.towers import Tower
from playfield.spec.steps import Array


class ActionValues(Tower):
    """It reads observations into a code once, and then values any continuous `actions` [continuous, batch] there.

    Its outputs are [signals x choices, batch], with one "choice" if there are no branches. With memory, the actions
    join after it, through one more layer: before it, trying an action out would rewrite the past of the later steps.
    """

    def __init__(self, design: PolicyDesign, signals: int, generator: torch.Generator) -> None:
        actions, network, intake = design.spec.actions, design.network, design.intake()
        if network.memory:
            layers = network.model_copy(update={"hidden_layers": network.widths[-1:] if actions.continuous else []})
            own = Intake(network.memory.width + actions.continuous, [], layers)
        else:
            own = Intake(intake.size + actions.continuous, [], network, intake.goals)
        super().__init__(own, [1.0] * signals * max(sum(actions.branches), 1), generator)
        self.history = _History(design, generator) if network.memory else None
        self.senses = Senses(intake, generator) if (design.others or design.encoder) and not network.memory else None

    def read(self, inputs: Inputs, recall: Recall | None) -> Tensor:
        if self.history:
            return self.history.forward(*inputs, recall=recall)
        return self.senses.forward(*inputs) if self.senses else inputs[0]

    def value(self, code: Tensor, actions: Array) -> tuple[Array, Callable[[Gradients], None]]:
        """As `run`. The gradients go back through `read` too."""
        joined = _joined(code, torch.from_numpy(actions.T))
        return self._traced(self.forward(joined)) if code.requires_grad else self.run(joined)

    def value_with_slopes(self, code: Tensor, actions: Array, weights: Array) -> tuple[Array, Array]:
        """The outputs, and the gradient [batch, continuous] by the actions of their sum with these `weights`."""
        leaf = torch.from_numpy(actions.T)
        if self._compiles and code.is_cpu and code.dtype == torch.float32:
            layers, activation = self._as_arrays(lambda each: each), dense.ACTIVATIONS.index(self.activation)
            joined = _joined(code.detach(), leaf).numpy()
            return kernel(dense.forward_with_slopes)(*layers, activation, joined, weights, len(actions))
        outputs = self.forward(_joined(code.detach(), leaf.requires_grad_()))
        (slopes,) = torch.autograd.grad(outputs, leaf, torch.as_tensor(weights.T, device=outputs.device))
        return outputs.numpy(force=True), slopes.contiguous().numpy()


class _History(Tower):
    """A tower that ends with its memory."""

    def __init__(self, design: PolicyDesign, generator: torch.Generator) -> None:
        super().__init__(design.intake(), [], generator, design.network.memory)
        del self.output

    def _through_output(self, values: Tensor) -> Tensor:
        return values


def _joined(code: Tensor, actions: Tensor) -> Tensor:
    if not actions.shape[1]:
        return code
    return torch.cat([code, as_type(actions if code.is_cpu else actions.to(code.device), code.dtype)], 1)
