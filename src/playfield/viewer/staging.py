"""Set up what a page has chosen: the games, and who sits where."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from playfield.envs.catalog import open_environment
from playfield.formats.demo_log import DemoLog
from playfield.learn.thoughts import Thinker
from playfield.run.choosing import choose_game, untrained_player
from playfield.run.matches import has_teams, match_parameters
from playfield.run.players import Player, load_player, shared_sensing
from playfield.run.scores import TEST_LEVELS, unseen
from playfield.spec.errors import PlayfieldError, suggest
from playfield.viewer.keyboard import Keyboard
from playfield.viewer.knobs import require_adjustable
from playfield.viewer.programme import Entry
from playfield.viewer.requests import Choice, Mode
from playfield.viewer.seats import RecordedSeat, Seat
from playfield.viewer.table import Table

_LEVELS = 100  # that one watches


class Staging:
    """In `versus`, a game with no teams is played twice over: the model has a `rival` table, with the same start.

    Building one checks everything about the choice, and compiles nothing.
    """

    def __init__(self, entry: Entry, choice: Choice, player: Player) -> None:
        self.entry, self.player, self.rival = entry, player, None
        self.env, origin = choose_game(player, entry.env)
        require_adjustable(self.env, choice.parameters)
        changes, trained = {**entry.parameters, **choice.parameters}, origin.parameters if origin else {}
        self.modes: list[Mode] = ["watch", "versus"]
        self.modes[1:1] = [] if has_teams(self.env, changes) else ["play"]
        self.mode = choice.mode if choice.mode in self.modes else "versus"
        self._opponent = load_player(entry.against) if entry.against and self.mode == "watch" else None
        if self._opponent or self.mode == "versus":
            changes = match_parameters(self.env) | changes

        # A person plays the levels of training, so that a recording spoils no test.
        own = {"watch": unseen(self.env, trained, {}, TEST_LEVELS, _LEVELS), "play": {}, "versus": trained}[self.mode]
        self.parameters: dict[str, Any] = own | changes
        is_shared = self.mode == "watch" or has_teams(self.env, self.parameters)
        if self._opponent and not has_teams(self.env, self.parameters):
            raise PlayfieldError(f"{self.env} has no opposing teams, so there is nobody to play against.")
        sensing = shared_sensing(filter(None, [player, self._opponent]))
        if self.mode == "versus" and not is_shared:
            self.rival = Table(open_environment(self.env, 1, self.parameters, sensing))
            self.parameters = {name: value for name, value in own.items() if name != "frame_skip"} | changes
        self.table = Table(open_environment(self.env, 1, self.parameters, sensing if is_shared else None, drawn=True))

        self.behaviors = list(self.table.env.inner.behaviors)
        self.behavior = choice.side or self._default_behavior()
        if self.behavior not in self.behaviors:
            raise PlayfieldError(
                f"{self.env} has no behavior '{choice.side}'. {suggest(self.behavior, self.behaviors)}"
            )
        self.home = next(name for name, side in self.table.env.sides.items() if side.behavior == self.behavior)
        self.keyboard = None if self.mode == "watch" else Keyboard(self.table.controls(self.home))
        self.log: DemoLog | None = None
        self._cast(0)

    @property
    def tables(self) -> list[Table]:
        return [self.table, self.rival] if self.rival else [self.table]

    @property
    def studied(self) -> tuple[Table, str]:
        """Whose senses and thoughts are shown: the agent's, if there is one."""
        if self.rival:
            return self.rival, self.home
        return self.table, next(filter(self._is_away, self.table.env.sides)) if self.mode == "versus" else self.home

    def begin(self, seed: int) -> None:
        for table, seats in zip(self.tables, self._cast(seed), strict=True):
            table.begin(seats, seed, self.keyboard if table is self.table else None)

    def advance(self, seconds: float) -> None:
        for table in self.tables:
            table.advance(seconds)

    def step(self) -> None:
        if self.rival:
            self.rival.advance((1 - self.table.position) / self.table.env.steps_per_second)
        self.table.step()

    def save(self) -> None:
        """Add the episode that has just ended to the recording, if there is one."""
        if self.log and isinstance(seat := self.table.seats[self.home], RecordedSeat):
            self.log.append(seat.records, seat.reward)

    def substitute(self, player: Player, seed: int) -> None:
        """Put in another model without stopping the episode. One that doesn't fit changes nothing."""
        before, self.player = self.player, player
        try:
            casts = self._cast(seed)
        except PlayfieldError:
            self.player = before
            raise
        for table, seats in zip(self.tables, casts, strict=True):
            for side, seat in table.seats.items():
                seat.take_over(seats[side])

    def close(self) -> None:
        for table in self.tables:
            table.env.close()

    def _default_behavior(self) -> str:
        """A model that plays only some sides is watched there, and leaves a person the others."""
        fitting = (name for name in self.behaviors if (name in self.player.behaviors) == (self.mode == "watch"))
        return next(fitting, self.behaviors[0])

    def _cast(self, seed: int) -> list[Mapping[str, Seat]]:
        sides = list(self.table.env.sides)
        return [
            {side: self._seat(table, side, seed + index) for index, side in enumerate(sides)} for table in self.tables
        ]

    def _seat(self, table: Table, side: str, seed: int) -> Seat:
        env, spec = table.env, table.env.behaviors[side]
        if self.keyboard and table is self.table and side == self.home:
            return RecordedSeat("You", spec) if self.log else Seat("You", spec, None)
        player = self._opponent if self._opponent and self._is_away(side) else self.player
        has_some_side = set(player.behaviors) & set(self.behaviors)
        if has_some_side and env.sides[side].behavior not in player.behaviors and not self._is_its_side(side):
            player = load_player(untrained_player(self.env))
        thinker = Thinker(player.model_for(env, side).policy) if player.models else None
        title = "Agent" if player.behaviors else player.name.capitalize()
        if self._opponent:  # two agents need telling apart
            title = self.entry.title if player is self.player else Path(self.entry.against or "").name
        return Seat(title, spec, player.actor(env, side, seed, self.entry.deterministic), thinker)

    def _is_away(self, side: str) -> bool:
        return self.table.env.sides[side].team != self.table.env.sides[self.home].team

    def _is_its_side(self, side: str) -> bool:
        """Whether a model was asked to play it, so that the script mustn't stand in."""
        return self._is_away(side) if self.keyboard else bool(self._opponent) or side == self.home
