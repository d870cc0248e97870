"""`playfield sweep`: search for better settings, test the best on fresh seeds, and write the winner."""

import importlib.util
import logging
import math
import os
import random
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from playfield.config.modernizing import modern_yaml
from playfield.config.reading import plain_parameters
from playfield.config.space import Varied, read_file, read_flag, read_mapping
from playfield.envs.catalog import is_same_game, portable, require_harmless
from playfield.envs.own_games import sources_of
from playfield.formats.files import write_file
from playfield.run.cluster.connecting import INSTALL_HINT, Room, connected
from playfield.run.interrupts import deferred_interrupts
from playfield.run.options import Settings, assignments, named_target, plain
from playfield.run.progress import showing_messages
from playfield.run.request import Request
from playfield.run.sweeps import wording
from playfield.run.sweeps.default_space import default_space
from playfield.run.sweeps.folder import SweepFolder, claim_sweep, find_sweep, latest_sweep, require_free
from playfield.run.sweeps.keys import own_values, settle_space
from playfield.run.sweeps.ranking import Standing, standings
from playfield.run.sweeps.record import Record
from playfield.run.sweeps.variants import changed, original_of
from playfield.spec.errors import PlayfieldError

logger = logging.getLogger("playfield")
DEFAULT_TRIALS = 30
_BOUNDS = {"trials": (2, 10_000), "finalists": (1, 100), "final_seeds": (1, 1000), "cores": (1, 64), "seed": (0, 2**32)}


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `sweep` returns. It stands for its folder."""

    folder: Path
    record: Record

    @property
    def standings(self) -> list[Standing]:
        return standings(self.record)

    @property
    def winner(self) -> Path | None:
        """A config for `train`, unless the sweep was interrupted."""
        return SweepFolder(self.folder).winner if self.record.is_finished else None

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __repr__(self) -> str:
        return f"<Sweep {self.folder}: {wording.verdict(self.record)}>"


def sweep(
    target: object = None,
    *,
    env: object = None,
    vary: Mapping[str, Any] | Sequence[str] = (),
    space: str | os.PathLike[str] | None = None,
    stop_at: float | None = None,
    trials: int | None = None,
    time_limit: float | None = None,
    finalists: int | None = None,
    final_seeds: int | None = None,
    seed: int | None = None,
    cores: int | None = None,
    address: str | None = None,
    settings: Settings = (),
    parameters: Mapping[str, Any] | None = None,
    run_id: str | None = None,
    results_dir: str | os.PathLike[str] = "results",
    resume: bool = False,
    progress: bool = True,
) -> Sweep:
    """Search for the settings that score most on validation levels, or that reach `stop_at` soonest.

    `target` is as for `train`. `vary` is `{"learning_rate": "1e-4..1e-2:log", "num_epoch": [1, 2]}`, or `--vary`
    strings, and `space` a YAML file of the same. With neither, it searches around the config's own values.
    An interrupt returns the sweep with no winner, and `resume=True` goes on with it.
    """
    began, results = time.monotonic(), Path(results_dir)
    _check_numbers(trials=trials, finalists=finalists, final_seeds=final_seeds, cores=cores, seed=seed)
    if not (math.isfinite(stop_at or 0) and (time_limit is None or 0 < time_limit < math.inf)):
        raise PlayfieldError("stop_at must be a number, and time_limit one above 0.")
    if not importlib.util.find_spec("optuna"):
        raise PlayfieldError(INSTALL_HINT)
    name, document, env = named_target(target, env)
    changes, parameters = assignments(settings), plain_parameters(parameters)
    request = Request(name, env, results_dir=str(results), settings=changes, parameters=parameters, document=document)
    varied = [*(read_file(Path(space)) if space else ()), *_read_vary(vary)]
    asked: dict[str, Any] = {"--vary": {each.name: str(each.values) for each in varied}, "--set": request.settings}
    asked |= {"--param": request.parameters, "--stop-at": stop_at, "--seed": seed, "--cores": cores}
    asked = {flag: value for flag, value in asked.items() if value not in (None, [], {})}

    with showing_messages(progress), ExitStack() as stack:
        if resume:
            folder = _resumed_folder(request, run_id, results)
            stack.enter_context(folder.locked())
            record = _resumed(folder, request, asked)
        else:
            name, record = _new_record(request, varied, asked)
            if run_id:
                require_free(results, run_id)
        if trials or time_limit or not resume:
            record.most_trials, record.time_limit = trials or (None if time_limit else DEFAULT_TRIALS), time_limit
        record.finalists, record.final_seeds = finalists or record.finalists, final_seeds or record.final_seeds
        room = _find_room(record, address, stack)
        if not resume:
            folder = claim_sweep(results, run_id or name)
            stack.enter_context(folder.locked())
        _see_through(record, folder, room, began)
    return Sweep(folder.path, record)


def _check_numbers(**numbers: int | None) -> None:
    for name, value in numbers.items():
        least, most = _BOUNDS[name]
        if value is not None and not (isinstance(value, int) and least <= value <= most):
            raise PlayfieldError(f"{name} must be a whole number from {least} to {most:,}, not {value}.")


def _read_vary(vary: Mapping[str, Any] | Sequence[str]) -> list[Varied]:
    if isinstance(vary, Mapping):
        return list(read_mapping(plain(vary, "vary")))
    return list(map(read_flag, [vary] if isinstance(vary, str) else vary))


def _new_record(request: Request, varied: list[Varied], asked: dict[str, Any]) -> tuple[str, Record]:
    """And the sweep's default name."""
    if find_sweep(request.target, Path()):
        raise PlayfieldError(f"{request.target} is a sweep. Add --resume to continue it.")
    plan, document = original_of(request)
    config, _ = changed(document, {})
    space, unscored = settle_space(document, varied)
    space, known = space or default_space(config, "--stop-at" in asked), own_values(config)
    record = Record(
        asked=asked,
        sources=sources_of(plan.env),
        document=document,
        space=space,
        original={key: known[key] for key in space if key in known},
        unscored=unscored,
        stop_at=asked.get("--stop-at"),
        seed=asked.get("--seed", random.SystemRandom().randrange(10_000)),
        cores=asked.get("--cores", 1),
    )
    return f"{plan.changes.name}-sweep", record


def _resumed_folder(request: Request, run_id: str | None, results: Path) -> SweepFolder:
    if folder := find_sweep(run_id or request.target, results):
        return folder
    name = run_id or f"{original_of(request)[0].changes.name}-sweep"
    if run_id or not (folder := latest_sweep(results, name)):
        raise PlayfieldError(f"There is no sweep in {results / name} to resume.")
    return folder


def _resumed(folder: SweepFolder, request: Request, asked: Mapping[str, Any]) -> Record:
    record = Record.read(folder.file)
    for flag, value in asked.items():
        if record.asked.get(flag) != value:
            raise PlayfieldError(f"{flag} differs from what {folder.path} began with. Drop it, or start another sweep.")
    if is_same_game(named := request.env or request.target, record.env):  # it may have moved
        record.document["game"]["env"] = named
    require_harmless(record.env, folder.path)
    if edited := [
        file for file, digest in sources_of(record.env).items() if record.sources.get(file, digest) != digest
    ]:
        logger.warning(f"{' and '.join(edited)} changed after this sweep began, so its trials may not compare.")
    if all(trial.ending == "failed" for trial in record.trials):  # the cause has presumably been mended
        record.trials, record.seconds = [], 0
    return record


def _find_room(record: Record, address: str | None, stack: ExitStack) -> Room:
    """Connects to Ray."""
    devices = [changed(record.document, {})[0].torch_settings.device]
    devices += record.space["torch_settings.device"].examples if "torch_settings.device" in record.space else []
    cluster = stack.enter_context(connected(address))
    import ray

    place, resources = "this machine" if cluster.is_local else "the cluster", {"CPU": record.cores}
    if not (slots := sum(cores // record.cores for cores in cluster.cores)):
        raise PlayfieldError(f"--cores is {record.cores}, and {place} has at most {max(cluster.cores, default=0)}.")
    if any(str(device).startswith("cuda") for device in devices):
        resources["GPU"], slots = 1, min(slots, int(ray.cluster_resources().get("GPU", 0)))
    if not slots:
        raise PlayfieldError(f"The config asks for a GPU, and Ray finds none on {place}.")
    return Room(resources, slots, cluster.is_local)


def _see_through(record: Record, folder: SweepFolder, room: Room, began: float) -> None:
    with deferred_interrupts() as interrupted:
        from playfield.run.sweeps.agenda import Agenda
        from playfield.run.sweeps.tuning import carry_out

        agenda = Agenda(record, partial(record.write, folder.file), room.slots, began)
        agenda.save()
        keys = "".join(f"\n  {key}={values}" for key, values in record.space.items())
        logger.info(
            f"Sweeping {portable(record.env)} into {folder.path} for {wording.aim(record)}, {room.slots} at once:{keys}"
        )
        if agenda.has_more:
            carry_out(agenda, room, interrupted)
        agenda.save()
    if agenda.is_hopeless:
        raise PlayfieldError(f"All {len(record.trials)} trials failed, so the sweep stopped. {record.trials[0].cause}")
    if judged := standings(record):
        heading = f"# From a sweep for {wording.aim(record)}. {wording.verdict(record)}\n"
        write_file(folder.winner, heading + modern_yaml(*changed(record.document, judged[0].changes)))
