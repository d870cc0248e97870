"""When a run first met each goal, and its best reward, without judging all of its checkpoints."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from challenges import Challenge
from judge import Candidate
from runs import Checkpoint

_BEST_REWARD_SPACING = 1.2


def judge_run(challenge: Challenge, checkpoints: list[Checkpoint], load: Callable[[Path], Candidate]) -> dict[str, Any]:
    """A goal that was never met is None."""

    @cache
    def candidate(checkpoint: Checkpoint) -> Candidate:
        return load(checkpoint.path)

    def describe(checkpoint: Checkpoint | None) -> dict[str, Any] | None:
        if checkpoint is None:
            return None
        return {"seconds": round(checkpoint.seconds, 2), "steps": checkpoint.steps, **candidate(checkpoint).scores}

    passes = {
        name: first_pass(checkpoints, challenge.spacing, lambda checkpoint, goal=goal: goal(candidate(checkpoint)))
        for name, goal in challenge.goals.items()
    }
    best = max(
        spaced(checkpoints, _BEST_REWARD_SPACING) + [checkpoint for checkpoint in passes.values() if checkpoint],
        key=lambda checkpoint: candidate(checkpoint).score(challenge.test)["reward"],
        default=None,
    )
    last = checkpoints[-1] if checkpoints else None
    return {
        "goals": {name: describe(checkpoint) for name, checkpoint in passes.items()},
        "best": describe(best),
        "last": describe(last),
        "trained_with": last and dict(candidate(last).trained_with),
        "checkpoints": len(checkpoints),
        "judged": candidate.cache_info().currsize,
    }


def spaced(checkpoints: list[Checkpoint], factor: float) -> list[Checkpoint]:
    """The first, the last, and between them each that is at least `factor` times as late as the one before."""
    kept = checkpoints[:1]
    for checkpoint in checkpoints[1:]:
        if checkpoint.seconds >= factor * kept[-1].seconds or checkpoint == checkpoints[-1]:
            kept.append(checkpoint)
    return kept


def first_pass(
    checkpoints: list[Checkpoint], spacing: float, passes: Callable[[Checkpoint], bool]
) -> Checkpoint | None:
    """Find the first of the spaced checkpoints that passes, then try each that was skipped just before it."""
    start = 0
    for checkpoint in spaced(checkpoints, spacing):
        end = checkpoints.index(checkpoint)
        if passes(checkpoint):
            return next(filter(passes, checkpoints[start:end]), checkpoint)
        start = end + 1
    return None
