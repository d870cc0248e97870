"""Play with an ONNX model, as Unity would."""

import numpy as np

from playfield.formats.onnx_files import blaming
from playfield.formats.onnx_models import MASKS, MEMORY_IN, MEMORY_OUT, OnnxModel
from playfield.learn.actors import require_finite
from playfield.learn.collector import Actor
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.steps import Actions, Array, Decisions, Step


class OnnxActor(Actor):
    """`spec` is the environment's, which the model must fit."""

    def __init__(
        self, model: OnnxModel, spec: BehaviorSpec, seed: int, deterministic: bool = False, threads: int = 1
    ) -> None:
        self._model, self._spec, self._deterministic = model, spec, deterministic
        self._outputs = model.action_outputs(deterministic)
        self._session = model.start(seed, threads)
        self._random = np.random.default_rng(seed)
        self._memories: dict[int, Array] = {}  # by agent, from its first decision until it ends

    def observe(self, step: Step) -> None:
        if self._memories and step.endings:
            for agent in step.endings.agents.tolist():
                self._memories.pop(agent, None)

    def act(self, decisions: Decisions) -> Actions:
        require_finite(decisions, self._spec.sensors)
        count, actions, (continuous, discrete) = len(decisions), self._spec.actions, self._outputs
        masks = np.ones((count, sum(actions.branches)), bool) if decisions.masks is None else decisions.masks
        with blaming(self._model.name):
            results = self._run(decisions, masks)
            values = results[continuous] if continuous else np.empty(0)
            choices = results[discrete] if discrete else np.empty(0)
            if np.isnan(values).any() or np.isnan(choices).any():
                raise ValueError("it gave an action that isn't a number")
            if discrete and self._model.version == 2:
                choices = self._choose(choices.reshape(masks.shape), masks)
            choices = choices.reshape(count, len(actions.branches))
            if ((choices < 0) | (choices >= actions.branches)).any():
                raise ValueError(f"it made a choice outside its branches {list(actions.branches)}")
            values = values.reshape(count, actions.continuous).clip(-1, 1)
        return Actions(values.astype(np.float32), choices.astype(np.int64))

    def _run(self, decisions: Decisions, masks: Array) -> dict[str, Array]:
        model, outputs = self._model, list(filter(None, self._outputs))
        feeds = model.feeds(self._spec.sensors, decisions.observations)
        if MASKS in model.inputs:
            feeds[MASKS] = masks
        if MEMORY_IN not in model.inputs:
            return self._session.run(outputs, feeds)
        agents, blank = decisions.agents.tolist(), np.zeros(model.inputs[MEMORY_IN], np.float32)
        feeds[MEMORY_IN] = np.stack([self._memories.get(agent, blank) for agent in agents])
        results = self._session.run([*outputs, MEMORY_OUT], feeds)
        self._memories.update(zip(agents, results[MEMORY_OUT].reshape(feeds[MEMORY_IN].shape), strict=True))
        return results

    def _choose(self, log_probabilities: Array, masks: Array) -> Array:
        """With Gumbel noise added, each branch's best choice is a sample."""
        noise = 0 if self._deterministic else self._random.gumbel(size=masks.shape)
        scores = np.where(masks, log_probabilities + noise, -np.inf)
        branches = np.split(scores, np.cumsum(self._spec.actions.branches[:-1], dtype=int), axis=1)
        return np.stack([branch.argmax(1) for branch in branches], axis=1)
