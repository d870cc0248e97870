"""Act for a whole generation in one batch, each agent with its own individual's weights."""

import copy
from collections.abc import Sequence

import numpy as np
import torch

from playfield.kit.compiling import compiled
from playfield.kit.threads import map_slices
from playfield.learn.evolution.genomes import Genome
from playfield.learn.optimizer import rows_per_thread
from playfield.nets import dense
from playfield.nets.policy import Policy
from playfield.spec.steps import Actions, Array, Decisions


class Population:
    """All that the genomes don't hold comes from `base`, so an encoder that doesn't evolve runs once for everyone."""

    def __init__(self, base: Policy, genomes: Sequence[Genome], threads: int = 1) -> None:
        self._base, self._threads = base, threads
        self._genes = _padded([genome.genes for genome in genomes])
        self._sizes = _padded([genome.sizes for genome in genomes])
        self._outputs, self._forward = int(genomes[0].sizes[-1]), compiled(dense.forward_each)
        self._activation = dense.ACTIVATIONS.index(base.design.network.activation)
        self._towers = [copy.deepcopy(base.actor) for genome in genomes if len(genome.encoder)]
        for tower, genome in zip(self._towers, genomes, strict=False):
            genome.write_encoders(tower.encoders)
        in_encoders = sum(each.multiplications for each in base.design.encoders) if self._towers else 0
        self.multiplications = (self._sizes[:, :-1] * self._sizes[:, 1:]).sum(1) + in_encoders  # that each evolves

    def act(self, decisions: Decisions, owners: Array) -> Actions:
        """`owners` names the individual of each row."""
        base = self._base

        @torch.no_grad()
        def run(rows: slice) -> Array:
            features = self._encode([values[rows] for values in decisions.observations], owners[rows])
            outputs = np.empty((self._outputs, len(features)), np.float32)
            self._forward(self._genes, self._sizes, owners[rows], self._activation, features, outputs)
            return outputs

        parts = map_slices(run, len(decisions), self._threads, rows_per_thread(base.design.multiplications))
        outputs = np.nan_to_num(np.concatenate(parts, 1), copy=False)  # a mutant may overflow, and then does badly
        if base.design.spec.actions.branches:
            masks = None if decisions.masks is None else torch.from_numpy(decisions.masks).to(base.device)
            outputs = base.head(torch.from_numpy(outputs).to(base.device), masks).mode().numpy(force=True)
        return base.to_actions(outputs.T)

    def _encode(self, observations: list[Array], owners: Array) -> Array:
        inputs = self._base.prepare(observations)
        if not self._towers:
            return (self._base.actor.encode(*inputs) if inputs[1:] else inputs[0]).float().numpy(force=True)
        features = np.empty((len(owners), self._sizes[0, 0]), np.float32)
        for owner in np.unique(owners):
            rows = np.flatnonzero(owners == owner)
            features[rows] = self._towers[owner].encode(*(each[rows] for each in inputs)).float().numpy(force=True)
        return features


def _padded(rows: Sequence[Array]) -> Array:
    table = np.zeros((len(rows), max(map(len, rows))), rows[0].dtype)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table
