"""Play a scene in this process, with no trainer."""

import numpy as np

from playfield.spec.steps import Actions


def random_actions(spec, decisions, random):
    """Uniform, among the choices that are allowed."""
    scores = random.random((len(decisions), sum(spec.branches)))
    if decisions.masks is not None:
        scores += decisions.masks
    choices = [branch.argmax(1) for branch in np.split(scores, np.cumsum(spec.branches, dtype=int), 1)[:-1]]
    continuous = random.uniform(-1, 1, (len(decisions), spec.continuous)).astype(np.float32)
    return Actions(continuous, np.array(choices, np.int64).reshape(len(choices), len(decisions)).T)


def play(scene, steps, policy=None, seed=0):
    """Yields each step's news. `policy(decisions)` gives the actions, which are otherwise random."""
    random, news = np.random.default_rng([seed, 1]), scene.reset(seed)
    for _ in range(steps):
        yield news
        news = scene.step(
            {
                name: policy(decisions) if policy else random_actions(scene.behaviors[name].actions, decisions, random)
                for name, (decisions, _) in news.items()
                if decisions
            }
        )


def score(scene, steps, policy=None, seed=0):
    """Own and group reward per decision, as the player counts it."""
    decisions = rewards = 0
    for news in play(scene, steps, policy, seed):
        for step in news.values():
            decisions += len(step.decisions)
            for batch in filter(None, step):
                rewards += batch.rewards.sum() + (0 if batch.group_rewards is None else batch.group_rewards.sum())
    return float(rewards / decisions)
