"""One game, played in real time.

A step is shown while it is still to come: the picture moves towards what the waiting actions would lead to, and they
are played when its time is up. So a key shows at once, even in a game that takes ten steps a second, and every action
is a whole step's, as an agent's is.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from playfield.envs.compiled import CompiledEnvironment
from playfield.envs.environment import Environment, Wrapper
from playfield.envs.teams import SplitEnvironment
from playfield.kit.batch import GameBatch
from playfield.kit.controls import Control, Label, plain_action, plain_controls, plain_labels
from playfield.kit.rendering import Framing
from playfield.learn.collector import Collector
from playfield.learn.episodes import Episode
from playfield.spec.steps import Array
from playfield.viewer.keyboard import Keyboard
from playfield.viewer.seats import Seat

WIDTH, HEIGHT = 960, 540


class Table:
    def __init__(self, env: Environment) -> None:
        self.env, self.batch = SplitEnvironment(env, env.behaviors), _batch_of(env)
        self.seats: Mapping[str, Seat] = {}
        self.results: dict[str, Episode] = {}  # by side, once the episode has ended
        self._ended: dict[str, Episode] = {}  # also while other agents play on
        self.steps, self.position = 0, 0.0  # those played, and how far the next has come
        self.obeyed: dict[str, int] = {}  # the controls that the waiting action comes from
        self._keyboard: Keyboard | None = None
        self._path: list[Array] = []  # the states that the next step would pass through
        self._anchor: tuple[Array, float] | None = None  # what was on screen when the keys last changed, and when
        self._picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)

    @property
    def seconds(self) -> float:
        return self.steps / self.env.steps_per_second

    @property
    def level(self) -> int | None:
        return int(self._path[0]["level"][0]) if self._path else None

    def labels(self, side: str) -> list[Label]:
        if self.batch:
            return self.batch.game.labels(self._players(side)[0])
        return plain_labels(self.env.behaviors[side].actions)

    def controls(self, side: str) -> list[Control]:
        if self.batch:
            return self.batch.game.controls(self._players(side)[0])
        return plain_controls(self.env.behaviors[side].actions, self.labels(side))

    def begin(self, seats: Mapping[str, Seat], seed: int, keyboard: Keyboard | None = None) -> None:
        """Start an episode. `keyboard` is for the seat that is a person's."""
        self.seats, self._keyboard, self._collector = seats, keyboard, Collector(self.env, seats)
        self.results, self._ended, self.steps, self.position = {}, {}, 0, 0.0
        self._collector.reset(seed)
        self._decide()

    def advance(self, seconds: float) -> None:
        self._follow_keys()
        self.position += seconds * self.env.steps_per_second
        while self.position >= 1 and not self.results:
            self.position -= 1
            self._play()
        if self._keyboard and self.position >= 0.5:
            self._keyboard.pass_halfway()

    def step(self) -> None:
        """Finish the step that is under way."""
        self._follow_keys()
        self.position = 0.0
        self._play()

    def finish(self) -> None:
        """End the episode with that step, as a time limit would."""
        self.env.inner.cut_short(np.zeros(1, np.int64))
        self.step()

    def shown(self) -> tuple[Array, float]:
        """A compiled game's state at this moment, as an array of one, and the share of a frame that has passed."""
        assert self.batch
        frames = min(self.position, 1.0) * self.env.frame_skip
        if self.results or (frame := int(frames)) >= len(self._path) - 1:
            return self._path[-1], 0.0
        start, began = self._anchor if self._anchor and self._anchor[1] >= frame else (self._path[frame], frame)
        share = (frames - began) / (frame + 1 - began)
        return self.batch.game.motion.blend(start, self._path[frame + 1], share), frames - frame

    def picture(self, camera: int, senses: bool, rival: Table | None) -> Array:
        if not self.batch:
            self._picture = self._picture if self.results else self.env.render(WIDTH, HEIGHT)  # it has started again
            return self._picture
        if not self.batch.game.has_picture:
            return _notice(f"{type(self.batch.game).__name__} has no draw method, so there is no picture.")
        (state, phase), camera = self.shown(), min(camera, max(len(self.batch.game.cameras) - 1, 0))
        framing = Framing(camera, senses, phase, rival.shown()[0][0] if rival else None)
        return self.batch.renderer.picture(state[0], WIDTH, HEIGHT, framing=framing)

    def _play(self) -> None:
        self.steps += 1
        self._collector.step()
        self._ended |= {side: ended[0] for side, each in self._collector.episodes.items() if (ended := each.take())}
        self.results = {} if self.env.goes_on else self._ended
        if not self.results:
            self._decide()

    def _decide(self) -> None:
        for side, seat in self.seats.items():
            if (step := self._collector.steps.get(side)) and step.decisions:
                seat.decide(step.decisions)
        if self._keyboard:
            self._keyboard.next_step()
        self._anchor, self.obeyed = None, self._obey()
        self._foresee()

    def _follow_keys(self) -> None:
        if self._keyboard and not self.results and self._keyboard.values != self.obeyed:
            if self.batch:
                self._anchor = self.shown()[0], self.position * self.env.frame_skip
            self.obeyed = self._obey()
            self._foresee()

    def _obey(self) -> dict[str, int]:
        held = self._keyboard.values if self._keyboard else {}
        for side, seat in self.seats.items():
            if seat.is_person:
                seat.set_action(np.array(self._action_for(side, held)))
        return held

    def _action_for(self, side: str, held: Mapping[str, int]) -> Sequence[float]:
        if self.batch:
            return self.batch.game.obey(self.batch.buffers.states[0], self._players(side)[0], held)
        return plain_action(self.env.behaviors[side].actions, self.labels(side), held)

    def _foresee(self) -> None:
        if self.batch:
            actions = np.zeros_like(self.batch.buffers.actions[:, 0])
            for side, seat in self.seats.items():
                actions[self._players(side), : seat.spec.actions.parts] = np.hstack(seat.actions)
            self._path = self.batch.foresee(actions)

    def _players(self, side: str) -> list[int]:
        assert self.batch
        own = tuple(self.env.sides[side])
        return [number for number, each in enumerate(self.batch.game.players) if (each.behavior, each.team) == own]


@cache
def _notice(words: str) -> Array:
    picture = Image.new("RGB", (WIDTH, HEIGHT), "#10151F")
    ImageDraw.Draw(picture).text((WIDTH / 2, HEIGHT / 2), words, "#B7C6D6", anchor="mm", font_size=24)
    return np.asarray(picture)


def _batch_of(env: Environment) -> GameBatch | None:
    while isinstance(env, Wrapper):
        env = env.inner
    return env.batch if isinstance(env, CompiledEnvironment) else None
