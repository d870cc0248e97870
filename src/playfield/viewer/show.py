"""One tab's show: it does what the page asks, and moves its games on as time passes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from playfield.formats.demo_log import DemoLog
from playfield.run.players import Player, load_player
from playfield.spec.comparison import require_same_spec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array
from playfield.viewer import panels
from playfield.viewer.following import RunState, seems_to_be_training
from playfield.viewer.programme import CHOSEN, Entry, Programme
from playfield.viewer.requests import Choice, Request, Settings
from playfield.viewer.staging import Staging

Phase = Literal["ready", "playing", "ended"]
_ENDING_SECONDS = 1.5  # for which a watcher sees how an episode ended


@dataclass(frozen=True)
class Venue:
    """What all tabs share."""

    programme: Programme
    opening: Choice | None = None  # what a page with no choice of its own shows; None is the gallery
    log: DemoLog | None = None  # where a person's play of the opening goes
    recorded_rate: float | None = None  # the steps a second of what is recorded
    seed: int = 0


class Show:
    """`tell` sends the page a message. Only one thread may use a show."""

    def __init__(self, venue: Venue, tell: Callable[[dict[str, Any]], None]) -> None:
        self._venue, self._tell, self._seed = venue, tell, venue.seed
        self.staging: Staging | None = None
        self.entry: Entry | None = None
        self.settings, self.is_stale = Settings(), False
        self._phase: Phase = "ready"
        self._choice: Choice | None = None
        self._run: RunState | None = None
        self._checkpoint: int | None = None  # the steps of the one that plays; None for the run's own model
        self._follows, self._ended_for, self._mind_told = True, 0.0, (-1, -1)
        self._episodes = 0

    @property
    def is_moving(self) -> bool:
        is_waiting = self._phase == "ready" or (self._phase == "ended" and self.staging and self.staging.keyboard)
        return bool(self.staging) and not self.settings.paused and not is_waiting

    def handle(self, request: Request) -> None:
        self.is_stale |= request.keys is None and not request.shown
        self.settings = request.settings or self.settings
        if request.choice:
            self._choose(request.choice)
        if not (staging := self.staging):
            return
        if request.keys is not None and staging.keyboard:
            staging.keyboard.hold(request.keys)
            if self._phase == "ready" and any(staging.keyboard.values.values()):
                self._phase = "playing"
        if request.checkpoint is not None and self._run and self._run.steps:
            self._follows = request.checkpoint == "newest"
            self._take_checkpoint(self._run.steps[-1] if request.checkpoint == "newest" else request.checkpoint)
            self._begin()
        if request.do:
            self._do(request.do, staging)

    def hear_of(self, entry: Entry, run: RunState) -> None:
        """The run of an entry has written something."""
        if entry != self.entry:
            return
        before, self._run = self._run, run
        if before and run.steps[-1:] < before.steps[-1:]:  # another run has taken its name
            self.close()
            self._follows, self._checkpoint = True, None
        if not self.staging and self._choice:
            self._choose(self._choice)
        elif self.staging and self._follows and run.steps and before and run.steps[-1:] != before.steps[-1:]:
            self._take_checkpoint(run.steps[-1])
        self._tell_run()

    def advance(self, seconds: float) -> None:
        if not (self.staging and self.is_moving):
            return
        self.is_stale, seconds = True, seconds * self.settings.speed
        if self._phase == "ended":
            self._ended_for += seconds
            if self._ended_for > _ENDING_SECONDS:
                self._do("level", self.staging)
            return
        self.staging.advance(seconds)
        self._notice_ending(self.staging)

    def frame(self) -> tuple[dict[str, Any], Array]:
        """What goes with the picture, and the picture."""
        assert self.staging
        staging, log, (table, side) = self.staging, self.staging.log, self.staging.studied
        about: dict[str, Any] = {"phase": self._phase, "level": staging.table.level, "steps": staging.table.steps}
        about |= {
            "scores": panels.describe_scores(staging),
            "saved": log and [log.episodes, log.records - log.episodes, log.path.name],
        }
        about["held"] = staging.table.obeyed
        if self._mind_told != (moment := (self._episodes, table.steps)):
            about["mind"], self._mind_told = panels.describe_mind(table.seats[side]) | {"step": table.steps}, moment
        self.is_stale = False
        return about, staging.table.picture(self.settings.camera, self.settings.senses, staging.rival)

    def close(self) -> None:
        if self.staging:
            self.staging.close()
        self.staging = None

    def _choose(self, choice: Choice) -> None:
        """A choice that is refused leaves the last one playing."""
        entry = self._venue.programme.entry(choice.entry)
        if entry != self.entry:
            self.close()
            self.entry, self._run = entry, RunState(entry.run) if entry.run else None
            self._follows, self._checkpoint = True, None
        self._choice = choice
        if self._run and not self._run.steps:
            return self._tell({"status": "Waiting for the run's first checkpoint"})
        staging = Staging(entry, choice, self.staging.player if self.staging else self._first_player(entry))
        if (log := self._venue.log) and staging.keyboard and choice.entry == CHOSEN:
            self._require_recordable(staging, log)
            staging.log = log
        self._tell({"status": "Getting the game ready. The first time, it compiles for up to a minute."})
        self.close()
        self.staging = staging
        self._begin()
        self._tell({"staging": panels.describe_staging(staging) | {"choice": choice.model_dump()}})
        return self._tell_run()

    def _require_recordable(self, staging: Staging, log: DemoLog) -> None:
        if staging.behavior != log.name:
            raise PlayfieldError(f"{log.path.name} is a recording of the {log.name}, so you can't change sides.")
        require_same_spec(staging.table.env.behaviors[staging.home], log.spec, "That game", log.path.name)
        if self._venue.recorded_rate not in (None, staging.table.env.steps_per_second):
            raise PlayfieldError(f"{log.path.name} has steps of another length. Start a new recording with --param.")

    def _first_player(self, entry: Entry) -> Player:
        if self._run and entry.run and seems_to_be_training(entry.run):
            self._checkpoint = self._run.steps[-1]
            return self._run.player(self._checkpoint)
        return load_player(entry.model)

    def _take_checkpoint(self, steps: int) -> None:
        assert self.staging
        assert self._run
        self.staging.substitute(self._run.player(steps), self._seed)
        self._checkpoint = steps
        self._tell_run()

    def _tell_run(self) -> None:
        if self._run and self.staging:
            origin = self.staging.player.origin
            playing = self._checkpoint if self._checkpoint is not None else origin and origin.steps
            self._tell({"run": self._run.as_data() | {"playing": playing, "follows": self._follows}})

    def _do(self, action: str, staging: Staging) -> None:
        if action == "discard" and staging.log:
            staging.log.drop_last()
        elif action in ("level", "restart"):
            self._seed += action == "level"
            self._begin()
        elif action == "finish" and self._phase == "playing":
            staging.table.finish()
            self._notice_ending(staging)
        elif action == "step" and self._phase != "ended":
            self._phase = "playing"
            staging.step()
            self._notice_ending(staging)

    def _notice_ending(self, staging: Staging) -> None:
        if staging.table.results:
            self._phase, self._ended_for = "ended", 0.0
            try:
                staging.save()
            except PlayfieldError as error:  # such as a full disk, which is no reason to close the game
                logging.getLogger("playfield").warning(error)
                self._tell({"error": str(error)})

    def _begin(self) -> None:
        assert self.staging
        self.staging.begin(self._seed)
        self._phase, self._episodes = "ready" if self.staging.keyboard else "playing", self._episodes + 1
