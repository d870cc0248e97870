"""A scene that does everything awkward that Unity's can, and is easy to learn."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step
from stand_in.brains import Refusal
from stand_in.scene import Scene

CUE, AIM = Sensor("cue", (3,)), Sensor("aim", (2,))
SEATS = {"Early": 16, "Late": 8}  # in a game
LONGEST = 12  # decisions in an episode
_QUIET_INTERVAL = 7  # in these ticks nobody decides, but some still end


@dataclass
class _Agent:
    number: int
    behavior: str
    period: int
    is_present: bool = False
    prize: float = 0.0
    decisions: int = 0
    reward: float = 0.0
    cue: int = 0
    aim: float = 0.0
    allowed: tuple[bool, ...] = ()
    truncated: bool = False


class Busy(Scene):
    """Agents decide every 1, 2 or 3 ticks, come and go, and `Late` has none before tick `late_after`.

    Choosing the cue earns a `Late` agent the `prize`, which is drawn for each episode. An `Early` one earns half of it
    so, and half for matching the aim. Random play gets about 0.45 of it, and so does a trainer that mixes up rows.
    The second branch has one choice allowed, so actions in the wrong order are soon refused.
    """

    name, count = "busy", 1
    defaults: ClassVar = {"prize": 1.0, "late_after": 20.0}
    behaviors: ClassVar = {
        "Early": BehaviorSpec((AIM, CUE), ActionSpec(1, (3, 2))),
        "Late": BehaviorSpec((CUE,), ActionSpec(0, (3, 2))),
    }

    def reset(self, seed):
        self._random, self._tick, self._waiting = np.random.default_rng(seed), 0, {}
        seats = [behavior for behavior, count in SEATS.items() for _ in range(count * self.count)]
        self._agents = [_Agent(number, behavior, 1 + number % 3) for number, behavior in enumerate(seats)]
        self._late_after = self.parameter("late_after")
        return self.step({})

    def step(self, actions):
        asked = {name: len(agents) for name, agents in self._waiting.items() if agents}
        if asked != (got := {name: len(own.discrete) for name, own in actions.items() if len(own.discrete)}):
            raise Refusal(f"busy asked for {asked} actions and got {got}")
        for name in asked:
            for agent, continuous, discrete in zip(self._waiting[name], *actions[name], strict=True):
                self._act(agent, continuous.tolist(), discrete.tolist())
        while not (steps := self._play_tick()):
            pass
        return steps

    def _act(self, agent, continuous, discrete):
        choice, side = discrete
        if not (agent.allowed[choice] and agent.allowed[3 + side]):
            raise Refusal(f"{agent.behavior} got a forbidden choice")
        if not all(abs(value) <= 1 for value in continuous):
            raise Refusal(f"{agent.behavior} got {continuous}, which is outside -1 to 1")
        scores = [choice == agent.cue, *(1 - abs(value - agent.aim) for value in continuous)]
        agent.reward, agent.decisions = agent.prize * sum(scores) / len(scores), agent.decisions + 1

    def _play_tick(self):
        self._tick += 1
        steps = {}
        for name in self.behaviors:
            agents = [agent for agent in self._agents if agent.behavior == name]
            if name == "Late" and self._tick <= self._late_after:
                continue
            ended = [agent for agent in agents if agent.is_present and self._ends(agent)]
            endings = Endings(**self._report(name, ended), truncated=np.array([each.truncated for each in ended], bool))
            for agent in ended:
                self._finish(agent)
            deciding = self._waiting[name] = [agent for agent in agents if self._decides(agent)]
            self._random.shuffle(deciding)
            masks = np.array([agent.allowed for agent in deciding], bool).reshape(-1, 5)
            if deciding or ended:
                steps[name] = Step(Decisions(**self._report(name, deciding), masks=masks), endings or None)
        return steps

    def _ends(self, agent):
        """Perhaps between two decisions, or before the first."""
        agent.truncated = agent.decisions >= LONGEST
        return agent.truncated or self._random.random() < 0.08 / agent.period

    def _finish(self, agent):
        self.record("Busy/Prize", agent.prize)
        self.record("Busy/Tick", self._tick, "latest")
        self.record("Busy/Endings", 1, "sum")
        self.record("Busy/Length", agent.decisions, "histogram")
        agent.is_present = False

    def _decides(self, agent):
        random = self._random
        if not agent.is_present:
            if random.random() < 0.4:  # the others start again at once, with the same number
                return False
            agent.is_present, agent.prize, agent.decisions, agent.reward = True, self.parameter("prize"), 0, 0.0
        elif random.random() < 0.001:  # gone without a word, so its number can't be used again
            agent.is_present, agent.number = False, agent.number + len(self._agents)
            return False
        if self._tick % _QUIET_INTERVAL == 0 or (self._tick + agent.number) % agent.period:
            return False
        agent.cue, (other, side, sign) = int(random.integers(3)), random.integers(2, size=3).tolist()
        agent.aim = sign - 0.5
        agent.allowed = (*(choice != (agent.cue + 1 + other) % 3 for choice in range(3)), side == 0, side == 1)
        return True

    def _report(self, name, agents):
        seen = {
            CUE: np.eye(3, dtype=np.float32)[[agent.cue for agent in agents]],
            AIM: np.array([(agent.aim, agent.decisions / LONGEST) for agent in agents], np.float32).reshape(-1, 2),
        }
        return {
            "agents": np.array([agent.number for agent in agents], np.int64),
            "observations": tuple(seen[sensor] for sensor in self.behaviors[name].sensors),
            "rewards": np.array([agent.reward for agent in agents], np.float32),
        }
