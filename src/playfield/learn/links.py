"""What a rollout knows about each row besides its observation and action, and how a step's rows are linked in."""

import numpy as np

from playfield.spec.steps import Array

NONE = -1
STILL = np.iinfo(np.int64).max

LINKS = np.dtype(
    [
        ("following", np.int64),  # the row of the agent's next observation
        ("group", np.int64),
        ("step", np.int64),  # in which it came
        ("until", np.int64),  # the step in which its agent next reported or was abandoned, or STILL
        ("reward", np.float32),
        ("group_reward", np.float32),
        ("mates_reward", np.float32),  # what POCA has so far credited to a row that awaits its outcome
        ("reward_so_far", np.float32),  # discounted, from the episode's start; see `returns_so_far`
        ("curiosity_so_far", np.float32, 2),  # the same, and undiscounted
        ("gail_so_far", np.float32, 2),
        ("rnd_so_far", np.float32, 2),
        ("terminal", np.bool_),  # the episode ended here, and was not merely cut short
        ("final", np.bool_),  # this is an episode's last observation
        ("valued", np.bool_),  # `values` holds the current critic's estimate
        ("labelled", np.bool_),
    ],
    align=True,
)
RUNNING_SUMS = tuple(name for name in LINKS.names or () if name.endswith("_so_far"))  # an update fills these in


def link_rows(
    links: Array,
    waiting: Array,
    first: int,
    step: int,
    agents: Array,
    rewards: Array,
    groups: Array,
    group_rewards: Array,
    truncated: Array,
) -> int:
    """Give these agents the rows from `first` on, and complete those that were `waiting`. Returns how many were.

    The last three may be empty. If `truncated` isn't, the agents have ended.
    """
    blank, completed, is_final = np.zeros(1, links.dtype)[0], 0, len(truncated) > 0
    for index, agent in enumerate(agents):
        row = first + index
        links[row] = blank
        link = links[row]
        link.following, link.step, link.until, link.final = NONE, step, STILL, is_final
        link.group = groups[index] if len(groups) else 0
        if waiting[agent] != NONE:
            earlier, completed = links[waiting[agent]], completed + 1
            earlier.following, earlier.until, earlier.reward = row, step, rewards[index]
            earlier.group_reward = group_rewards[index] if len(group_rewards) else 0.0
            earlier.terminal = is_final and not truncated[index]
        waiting[agent] = NONE if is_final else row
    return completed
