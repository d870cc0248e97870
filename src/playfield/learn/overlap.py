"""`threaded`: learn from one rollout in the background while the next is being played."""

import torch

from playfield.learn.background import Background
from playfield.learn.explorer import Explorer
from playfield.learn.rollout import NO_ROWS, Rollout
from playfield.learn.updates import ClippedUpdate, Figures
from playfield.nets.policy import Policy
from playfield.spec.steps import Array


def learning_copy(policy: Policy) -> Policy:
    """Of its shape and on its hardware. `Overlap` gives it the weights."""
    copy = Policy(policy.design).to(policy.device)
    copy.precision = policy.precision
    return copy


class Overlap:
    """Two rollouts take turns, and the update has a policy of its own.

    The threads still share the random generator, which has a lock, and the acting policy's normaliser, through which
    GAIL reads its demonstrations: either of two successive estimates will do there.
    """

    def __init__(self, explorer: Explorer, update: ClippedUpdate, spare: Rollout) -> None:
        self._explorer, self._update, self._background = explorer, update, Background()
        self._other, self._kept, self._figures = spare, NO_ROWS, Figures()

    @property
    def is_ready(self) -> bool:
        """Whether there is an update to `finish` without waiting."""
        return self._background.has_job and not self._background.is_busy

    def start(self, began: int, witnesses: Array) -> None:
        """The last update must have been finished."""
        full, fresh = self._explorer.rollout, self._other
        self._kept = fresh.continue_from(full, witnesses)
        self._explorer.rollout, self._other = fresh, full
        self._update.policy.load_state_dict(self._explorer.policy.state_dict())

        def learn() -> None:
            self._figures = self._update.run(full, began)

        self._background.start(learn)

    @torch.no_grad()
    def finish(self) -> Figures:
        """Wait for any update, and take its weights in. The acting policy keeps its normaliser, which is newer."""
        if not self._background.has_job:
            return {}
        self._background.wait()
        for acting, learnt in zip(self._explorer.policy.parameters(), self._update.policy.parameters(), strict=True):
            acting.copy_(learnt)
        self._explorer.rollout.inherit(self._other, self._kept)
        return self._figures
