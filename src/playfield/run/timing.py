"""Time the network's part of PPO or A2C on a device, by acting and learning on made-up data."""

import time
from collections.abc import Callable

import numpy as np

from playfield.config.behavior import RewardSignalSettings
from playfield.config.schema import BehaviorSettings, PPOSettings
from playfield.learn.actors import PolicyActor
from playfield.learn.critics import Critic
from playfield.learn.rollout import Rollout
from playfield.learn.signals import Extrinsic
from playfield.learn.updates import ClippedUpdate
from playfield.nets.policy import Policy
from playfield.spec.steps import Decisions

_MOST_ROWS = 4096
_ATTEMPTS, _ENOUGH_SECONDS = 5, 0.2


def minibatch_plan(settings: BehaviorSettings) -> tuple[int, int]:
    """Their size, and how many of them each step is in."""
    own = settings.hyperparameters
    assert isinstance(own, PPOSettings)
    return (own.buffer_size, 1) if settings.trainer_type == "a2c" else (own.batch_size, own.num_epoch)


def seconds_per_step(policy: Policy, settings: BehaviorSettings, games: int, threads: int) -> float:
    """It changes the policy. On a GPU it holds a whole buffer, so that one that doesn't fit fails here."""
    (size, passes), own, random = minibatch_plan(settings), settings.hyperparameters, np.random.default_rng(0)
    assert isinstance(own, PPOSettings)
    rows, memory = min(size, _MOST_ROWS), policy.design.network.memory
    steps = min(memory.sequence_length, rows) if memory else 1
    one_step = own.model_copy(update={"batch_size": rows, "num_epoch": 1})
    plain = settings.model_copy(update={"hyperparameters": one_step, "teacher": None})
    signals = {name: Extrinsic(RewardSignalSettings(), None, False) for name in policy.design.signals}
    update = ClippedUpdate(policy, Critic(policy, threads), plain, signals, random, threads, None)

    rollout = Rollout(policy, 2 * rows if policy.device.type == "cpu" else min(own.buffer_size, settings.max_steps))
    for _ in range(steps + 1):
        rollout.add_decisions(_made_up(policy, rows // steps))
    rollout.links["valued"] = True
    for column in rollout.inputs:
        column[: rollout.size] = 1  # a set of zeros would be empty, and cost a CPU nothing

    actor, decisions = PolicyActor(policy, random, threads=threads), _made_up(policy, min(games, _MOST_ROWS))
    acting, learning = _seconds(lambda: actor.act(decisions)), _seconds(lambda: update.run(rollout, 0))
    return acting / len(decisions) + learning / rollout.transitions * passes


def _made_up(policy: Policy, count: int) -> Decisions:
    observations = tuple(np.ones((count, *sensor.shape), sensor.dtype) for sensor in policy.design.spec.sensors)
    return Decisions(agents=np.arange(count), observations=observations, rewards=np.zeros(count, np.float32))


def _seconds(work: Callable[[], object]) -> float:
    """The best of a few attempts, after one that compiles. `work` must wait for its result."""
    work()
    times: list[float] = []
    while len(times) < _ATTEMPTS and sum(times) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
