"""What a viewer offers. A page names an entry by its id, and so can reach no file that isn't listed here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playfield.games import all_games, posters, pretrained
from playfield.run.choosing import untrained_player
from playfield.run.folder import RunFolder, runs_in
from playfield.run.listing import describe_run
from playfield.run.players import PRETRAINED_PREFIX
from playfield.spec.errors import PlayfieldError

CHOSEN = "chosen"  # the id of what the command named
_GAME = "game:"


@dataclass(frozen=True)
class Entry:
    title: str
    model: str  # a MODEL: whom one watches, or plays against
    env: str | None = None  # None is the model's own
    against: str | None = None  # who has the other side, when `model` is watched
    parameters: Mapping[str, Any] = field(default_factory=dict)
    run: RunFolder | None = None  # if `model` is one, whose checkpoints can be chosen
    deterministic: bool = False


def default_model(env: str) -> str:
    """A game's own pretrained agent, or else its scripted player, or else chance."""
    return PRETRAINED_PREFIX + env if env in pretrained() else untrained_player(env)


class Programme:
    """The built-in and installed games, what the command named, and with a `results_dir` the runs there."""

    def __init__(self, chosen: Entry | None, results_dir: Path | None) -> None:
        self._chosen, self._results_dir = chosen, results_dir

    def entry(self, name: str) -> Entry:
        if name.startswith(_GAME) and (game := name.removeprefix(_GAME)) in all_games():
            return Entry(game, default_model(game), game)  # only now, since an installed one must be imported
        if entry := self._entries().get(name):
            return entry
        raise PlayfieldError("That game or run isn't on offer here. Choose another from the gallery.")

    def gallery(self) -> dict[str, Any]:
        runs, pictured = self._entries().items(), posters()
        return {
            "games": [
                {"id": _GAME + name, "title": name, "summary": game.summary}
                | {"is_solo": bool(game.gymnasium_id), "has_poster": name in pictured}
                for name, game in all_games().items()
            ],
            "runs": [
                {"id": name, "title": entry.title, "summary": describe_run(entry.run) if entry.run else entry.env or ""}
                for name, entry in runs
            ],
            "lists_runs": self._results_dir is not None,
        }

    def _entries(self) -> dict[str, Entry]:
        entries = {CHOSEN: self._chosen} if self._chosen else {}
        for run in reversed(runs_in(self._results_dir)) if self._results_dir else ():
            title = run.path.relative_to(self._results_dir or "").as_posix()
            entries[f"run:{title}"] = Entry(title, str(run.path), run=run)
        return entries
