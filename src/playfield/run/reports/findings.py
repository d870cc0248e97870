"""`playfield report`: read runs, play their models, and write one page."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from playfield.envs.catalog import is_own, name_of, open_environment
from playfield.formats.files import write_file
from playfield.formats.outputs import check_output_path
from playfield.run.choosing import runs_of
from playfield.run.folder import RunFolder
from playfield.run.hardware import one_torch_thread
from playfield.run.matches import has_teams, match_parameters
from playfield.run.players import Player, load_player
from playfield.run.reports.clips import Clip, film_checkpoints
from playfield.run.reports.evaluations import Marks, examine
from playfield.run.reports.frames import Sheet, played_frames, stored_frames
from playfield.run.reports.generations import History, generation_at, read_history
from playfield.run.reports.groups import Group, Run, group_runs
from playfield.run.reports.setting import Setting
from playfield.run.stored import Checkpoint, find_runs, kept_checkpoints
from playfield.run.sweeps.folder import SweepFolder, find_sweep
from playfield.run.tournaments import Tournament, check_play, tournament
from playfield.spec.errors import PlayfieldError

TOURNAMENT_CHECKPOINTS = 6  # of each side; the work grows with its square


@dataclass
class Findings:
    """What came of playing a group's models."""

    number: int
    group: Group
    players: dict[str, Player] = field(default_factory=dict)  # by the run's key
    unfinished: list[Run] = field(default_factory=list)  # of those with a player
    setting: Setting | None = None
    marks: dict[str, Marks] = field(default_factory=dict)  # by behavior
    shown: Run | None = None  # the one that is in the tournament and the clips
    tournament: Tournament | None = None
    clips: list[Clip] = field(default_factory=list)
    histories: dict[str, dict[str, History]] = field(default_factory=dict)  # by behavior, then by the run's key
    frames: list[Sheet] = field(default_factory=list)
    missing: dict[str, list[str]] = field(default_factory=dict)  # the reasons, by part of the page

    @property
    def has_contest(self) -> bool:
        return self.tournament is not None or "tournament" in self.missing

    @property
    def was_filmed(self) -> bool:
        return bool(self.clips) or "clips" in self.missing

    @property
    def has_generations(self) -> bool:
        return bool(self.histories) or "generations" in self.missing

    @property
    def has_frames(self) -> bool:
        return bool(self.frames) or bool({"frames", "reconstructions"} & self.missing.keys())

    def generations_at(self, run: Run, steps: Mapping[str, int]) -> list[int]:
        """Of the run's models that were saved at these `steps`, by behavior, where its tables tell."""
        tables = {name: own[run.key] for name, own in self.histories.items() if run.key in own and name in steps}
        found = (generation_at(table, steps[name]) for name, table in tables.items())
        return [generation for generation in found if generation is not None]

    @contextmanager
    def trying(self, part: str, run: Run | None = None) -> Iterator[None]:
        """One part that can't be made is no reason to lose the rest."""
        try:
            yield
        except PlayfieldError as error:
            self.missing.setdefault(part, []).append(str(error))
            logging.getLogger("playfield").warning(f"No {part} for {(run or self.group).name}: {error}")


@dataclass(frozen=True)
class Report:
    path: Path
    findings: list[Findings] = field(repr=False)
    episodes: int
    seed: int


def report(
    runs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    output: str | os.PathLike[str] = "report.html",
    env: object = None,
    episodes: int = 100,
    seed: int = 0,
    clips: bool = True,
    results_dir: str | os.PathLike[str] = "results",
) -> Report:
    """Write a page that needs no other file: learning curves, evaluations, tournaments, frames and clips.

    Each of `runs` is a run, a folder of runs, an id that `--seeds` numbered, or a game's file for all its runs.
    `env` is for runs that name none. A sweep's folder or id, given alone, gets a page about its trials.
    """
    check_play(episodes, seed)
    check_output_path(Path(output), "page", (".html",))
    names = [runs] if isinstance(runs, str | os.PathLike) else runs
    if sweep := _only_sweep(names, Path(results_dir)):
        from playfield.run.reports.sweeps import render_sweep

        write_file(Path(output), render_sweep(sweep))
        return Report(Path(output), [], episodes, seed)
    groups = group_runs(_read_runs(names, Path(results_dir)))
    if (named := None if env is None else name_of(env)) is not None:
        open_environment(named).close()
    with one_torch_thread():
        findings = [Findings(number, group) for number, group in enumerate(groups)]
        for found in findings:
            _read_records(found)
            _study(found, named, episodes, seed, clips)
    result = Report(Path(output), findings, episodes, seed)
    from playfield.run.reports.page import render_page

    write_file(result.path, render_page(result))
    return result


def _only_sweep(names: Sequence[str | os.PathLike[str]], results_dir: Path) -> SweepFolder | None:
    sweeps = [sweep for name in names if (sweep := find_sweep(os.fspath(name), results_dir))]
    if sweeps and len(names) > 1:
        raise PlayfieldError(f"{sweeps[0].path} is a sweep, which takes a page of its own. Report it alone.")
    return next(iter(sweeps), None)


def _read_runs(names: Sequence[str | os.PathLike[str]], results_dir: Path) -> list[Run]:
    folders = {run.path.resolve(): run for name in names for run in _find(os.fspath(name), results_dir)}
    runs = []
    for folder in folders.values():
        if folder.config.exists():
            runs.append(Run.read(folder))
        else:
            logging.getLogger("playfield").warning(f"Leaving out {folder.path}, which has no {folder.config.name} yet.")
    if not runs:
        raise PlayfieldError("Name at least one run that has begun training.")
    return runs


def _find(name: str, results_dir: Path) -> list[RunFolder]:
    if not is_own(name):
        return find_runs(name, results_dir)
    if not (runs := runs_of(name_of(name), results_dir)):
        raise PlayfieldError(f"{results_dir} has no run of {name}. Train it first, or give --results-dir.")
    return runs


def _read_records(found: Findings) -> None:
    """What runs leave besides models, so one that has none yet still shows it."""
    for run in found.group.runs:
        for name in run.evolved:
            with found.trying("generations", run):
                if run.folder.generations(name).exists():
                    history = read_history(run.folder.generations(name))
                    found.histories.setdefault(name, {})[run.key] = history
        with found.trying("reconstructions", run):
            found.frames = found.frames or stored_frames(run)


def _has_finished(found: Findings, run: Run, last: Checkpoint) -> bool:
    """Evolution also ends after its `generations`."""
    evolution = run.evolved.get(last.behavior)
    most = (evolution and evolution.generations) or math.inf
    bred_enough = any(generation >= most for generation in found.generations_at(run, {last.behavior: last.steps}))
    return run.is_clone or bred_enough or last.steps >= run.config.behavior(last.behavior).max_steps


def _study(found: Findings, env: str | None, episodes: int, seed: int, clips: bool) -> None:
    group, log, kept = found.group, logging.getLogger("playfield").info, {}
    for run in group.runs:
        with found.trying("evaluation", run):
            kept[run.key] = kept_checkpoints(run.folder)
            found.players[run.key] = load_player(run.folder.path)
            if not all(_has_finished(found, run, own[-1]) for own in kept[run.key].values()):
                found.unfinished.append(run)
    if not (playable := [run for run in group.runs if run.key in found.players]):
        return
    with found.trying("evaluation"):
        setting = Setting.of(next(iter(found.players.values())), env)
        log(f"Evaluating {group.name}.")
        found.marks, found.setting = examine(found.players, setting, episodes, seed), setting
    if found.setting is None:
        return
    shown = found.shown = max(playable, key=lambda run: sum(own[-1].steps for own in kept[run.key].values()))
    with found.trying("tournament"):
        if has_teams(setting.env, setting.held_out(1) | match_parameters(setting.env)):
            found.tournament = tournament(
                shown.folder.path, env=setting.env, episodes=episodes, seed=seed, checkpoints=TOURNAMENT_CHECKPOINTS
            )
    with found.trying("frames"):
        found.frames = found.frames or played_frames(shown, found.players[shown.key], setting, seed)
    if clips:
        with found.trying("clips"):
            log(f"Filming {shown.name}.")
            found.clips = film_checkpoints(kept_checkpoints(shown.folder), setting, seed)
