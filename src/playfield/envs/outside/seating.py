"""Which behavior, team and group each of a PettingZoo environment's agents belongs to."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from playfield.envs.outside.codec import Codec
from playfield.envs.outside.sources import SIDES, Source
from playfield.spec.errors import PlayfieldError, suggest


class Seat(NamedTuple):
    behavior: str
    player: int  # among the behavior's
    team: int
    group: int  # within a copy. 0 for an agent without mates


def seat_agents(env: Any, source: Source) -> tuple[dict[Hashable, Seat], dict[str, Codec]]:
    """Agents with the same stem and spaces share a behavior. Those that are also on one team are a group."""
    if not (agents := list(getattr(env, "possible_agents", ()))):
        raise PlayfieldError(f"{source.name} must list its agents in possible_agents.")
    spaces = [(env.observation_space(agent), env.action_space(agent)) for agent in agents]
    stems = [_stem(agent) for agent in agents]
    kinds = list(zip(stems, spaces, strict=True))
    firsts = [kinds.index(kind) for kind in kinds]
    is_mixed = {stem for stem, first in zip(stems, firsts, strict=True) if first != stems.index(stem)}
    behaviors = [str(agents[first]) if stems[first] in is_mixed else stems[first] for first in firsts]
    sides = list(zip(behaviors, _teams(agents, stems, source), strict=True))
    seats = {
        agent: Seat(behavior, behaviors[:place].count(behavior), team, _group(sides, place))
        for place, (agent, (behavior, team)) in enumerate(zip(agents, sides, strict=True))
    }
    return seats, {behaviors[first]: Codec(*spaces[first], source.name, source.flat) for first in sorted(set(firsts))}


def _stem(agent: Hashable) -> str:
    return re.sub(r"[_\- ]?\d+$", "", str(agent)) or "agent"


def _group(sides: Sequence[tuple[str, int]], place: int) -> int:
    return sides.index(sides[place]) + 1 if sides.count(sides[place]) > 1 else 0


def _teams(agents: Sequence[Hashable], stems: Sequence[str], source: Source) -> list[int]:
    sides, distinct = source.sides, list(dict.fromkeys(stems))
    if not sides:
        return [0] * len(agents)
    if sides is True:
        halves = [2 * place // len(agents) for place in range(len(agents))]
        return [distinct.index(stem) for stem in stems] if len(distinct) > 1 else halves
    if not isinstance(sides, list | tuple):
        raise PlayfieldError(f"{SIDES} must be true, or list each team's agents, as in [[red_0, red_1], [blue]].")
    team_of: dict[str, int] = {}
    for team, members in enumerate(sides):
        for member in map(str, members if isinstance(members, list | tuple) else [members]):
            if member not in (known := [*map(str, agents), *distinct]):
                raise PlayfieldError(f"{SIDES}: {source.name} has no agent '{member}'. {suggest(member, known)}")
            if team_of.setdefault(member, team) != team:
                raise PlayfieldError(f"{SIDES} puts {member} on two teams.")
    teams = [team_of.get(str(agent), team_of.get(stem, -1)) for agent, stem in zip(agents, stems, strict=True)]
    if -1 in teams:
        raise PlayfieldError(f"{SIDES} leaves out {agents[teams.index(-1)]}. Every agent needs a team.")
    return teams
