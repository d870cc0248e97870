"""Gather images by random play, and train an encoder to keep what it takes to reconstruct them."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from playfield.config.schema import AutoencoderSettings
from playfield.envs.environment import Environment
from playfield.learn.actors import RandomActor
from playfield.learn.collector import Actor, Collector
from playfield.learn.losses import scheduled
from playfield.learn.optimizer import Optimizer
from playfield.learn.sequences import minibatches_of
from playfield.nets.autoencoder import Autoencoder
from playfield.nets.encoders import ImageEncoder
from playfield.nets.layers import Dense
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Actions, Array, Decisions, room_for

_CHUNK = 256
_STRETCH = 2.0  # so that half of all continuous values are at an end of their range, where a pedal is let go


class HoldingActor(Actor):
    """Random actions, each held for a while. Fresh ones at every step would cancel out, and go nowhere."""

    def __init__(self, spec: ActionSpec, hold: int, seed: int) -> None:
        self._spec, self._hold = spec, hold
        self._random = np.random.default_rng(seed).spawn(1)[0]
        self._chance = RandomActor(spec, seed)
        self._held = np.zeros((0, spec.parts), np.float32)

    def act(self, decisions: Decisions) -> Actions:
        agents, known = decisions.agents, len(self._held)
        continuous, discrete = self._chance.act(decisions)
        self._held = room_for(self._held, agents, axis=0)
        changes = (self._random.random(len(agents)) * self._hold < 1) | (agents >= known)
        changes |= decisions.masks is not None  # a held choice may no longer be allowed
        self._held[agents[changes]] = np.hstack([(_STRETCH * continuous).clip(-1, 1), discrete])[changes]
        values, choices = np.hsplit(self._held[agents], [self._spec.continuous])
        return Actions(values, choices.astype(np.int64))


def wander(env: Environment, behavior: str, settings: AutoencoderSettings, seed: int) -> Iterator[Decisions]:
    """The behavior's decisions at every `keep_every`th step of random play, without end."""
    actors = {
        name: HoldingActor(spec.actions, settings.hold, seed + index)
        for index, (name, spec) in enumerate(env.behaviors.items())
    }
    collector, steps = Collector(env, actors), 0
    while True:
        if steps == 0 or (settings.episode_steps and steps % settings.episode_steps == 0):
            collector.reset(seed + steps)
        collector.step()
        steps += 1
        if steps % settings.keep_every == 0 and behavior in collector.steps:
            yield collector.steps[behavior].decisions


class Autoencoding:
    """Trains `encoder` in place. Losses are mean squared errors of pixels that run from 0 to 1."""

    def __init__(self, encoder: ImageEncoder, images: Array, dtype: torch.dtype, seed: int, threads: int = 1) -> None:
        self._encoder, self._images, self._dtype = encoder, images, dtype
        self._device, self._random = encoder.dense.weight.device, np.random.default_rng(seed)
        typical = torch.from_numpy(images[:: len(images) // 2048 + 1].mean(0, dtype=np.float32) / 255)
        self._network = Autoencoder(encoder, typical, torch.Generator().manual_seed(seed)).to(self._device)
        matrices = [layer.weight for layer in self._network.modules() if isinstance(layer, Dense)]
        work = 2 * encoder.plan.multiplications
        self._optimizer = Optimizer(self._network, matrices, muon=True, threads=threads, multiplications=work)

    def train(self, settings: AutoencoderSettings, abandoned: Callable[[], bool]) -> Iterator[float]:
        """Yields each epoch's loss."""
        rows = np.arange(len(self._images))
        for epoch in range(settings.epochs):
            minibatches, losses = minibatches_of(rows, settings.batch_size, self._random), []
            for number, minibatch in enumerate(minibatches):
                if abandoned():
                    return
                progress = (epoch + number / len(minibatches)) / settings.epochs
                rate = scheduled(settings.learning_rate, 0.0, "linear", progress)
                losses.append(self._descend(self._images[minibatch], rate))
            yield float(np.mean(losses))

    @torch.no_grad()
    def reconstruct(self, images: Array) -> Array:
        pixels = torch.cat([self._network(chunk, self._dtype) for chunk in self._chunks(images)])
        return (pixels.float() * 255).round().clamp(0, 255).byte().numpy(force=True)

    @torch.no_grad()
    def standardise_code(self) -> None:
        """Give its values a mean of 0, or else a mutation would mostly push an action one way for good.

        Unless they are sigmoids, also leave them uncorrelated with variance 1. The decoder then no longer fits.
        """
        sample = self._images[:: len(self._images) // 8192 + 1]
        codes = torch.cat([self._encoder(chunk, self._dtype) for chunk in self._chunks(sample)]).double().cpu()
        if self._encoder.centre is not None:
            self._encoder.centre += codes.mean(0).float().to(self._device)
            return
        variances, axes = torch.linalg.eigh(codes.T.cov().reshape(codes.shape[1], -1))
        whiten = (axes / (variances + 1e-4 * variances.max() + 1e-12).sqrt()).T.float().to(self._device)
        dense = self._encoder.dense
        dense.weight.copy_(whiten @ dense.weight)
        dense.bias.copy_(whiten @ (dense.bias - codes.mean(0).float().to(self._device)))

    def _descend(self, images: Array, rate: float) -> float:
        def loss(part: slice) -> list[Tensor]:
            originals = torch.from_numpy(images[part]).to(self._device)
            return [functional.mse_loss(self._network(originals, self._dtype), originals.to(self._dtype).div_(255))]

        return float(self._optimizer.minimize(loss, len(images), rate)[0])

    def _chunks(self, images: Array) -> Iterator[Tensor]:
        return (chunk.to(self._device) for chunk in torch.from_numpy(images).split(_CHUNK))
