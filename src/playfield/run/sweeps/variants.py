"""The config that a sweep starts from, and the same with a trial's changes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from playfield.config.document import read_yaml
from playfield.config.draft import Draft
from playfield.config.modernizing import modern_yaml
from playfield.config.schema import Config, HeldOutSettings
from playfield.envs.catalog import UNITY
from playfield.run.options import assignments
from playfield.run.planning import Plan, make_plan
from playfield.run.request import Request, find_source, spelt_out
from playfield.run.sweeps.record import Record
from playfield.spec.errors import PlayfieldError

type Document = dict[str, Any]
PARAMETER = "game.parameters."
VALIDATION = "validation"


def original_of(request: Request) -> tuple[Plan, Document]:
    """With only the keys that were written, so that a default which follows another key still does."""
    request = spelt_out(replace(request, force=True))  # whether a run of that name exists is no matter
    source = find_source(request)
    plan = make_plan(replace(request, document=source) if isinstance(source, dict) and request.env else request)
    if plan.env == UNITY:
        raise PlayfieldError("A sweep needs a game or an outside environment, not Unity. Name one with --env.")
    draft = Draft()
    draft.read(source, request.settings, None, None)
    document, _ = read_yaml(modern_yaml(draft.resolve(), draft), lambda _: "")
    game, saving = plan.config.game, plan.config.checkpoint_settings
    written = {key: value for key, value in (document.get("game") or {}).items() if getattr(game, key)}
    varying = plan.config.environment_parameters
    settled = {
        "game": written | {"env": plan.env} | ({"parameters": game.parameters} if game.parameters else {}),
        "environment_parameters": {name: document["environment_parameters"][name] for name in varying},
        "checkpoint_settings": saving.initialize_from and saving.model_dump(include={"results_dir", "initialize_from"}),
        "env_settings": None,
    }
    merged = {"game": None} | document | settled
    return plan, {key: value for key, value in merged.items() if value or key not in settled}


def changed(document: Document, changes: Mapping[str, Any]) -> tuple[Config, Draft]:
    """As with `--param`, a parameter that is given a value is no longer sampled."""
    if sampled := document.get("environment_parameters"):
        kept = {name: own for name, own in sampled.items() if PARAMETER + name not in changes}
        document = document | {"environment_parameters": kept}
    draft = Draft()
    draft.read(document, assignments(changes), None, None)
    return draft.resolve(), draft


def trial_config(record: Record, changes: Mapping[str, Any]) -> Config:
    """Its only held-out set is the original's first, and it has no test set."""
    original, (config, _) = changed(record.document, {})[0].game, changed(record.document, changes)
    if config.game.env != original.env:  # only the original's game is known to be trusted
        raise PlayfieldError("game.env can't vary.")
    validation = next(iter(original.held_out.values()), HeldOutSettings())
    kept = {name: value for name, value in original.parameters.items() if name in record.unscored}
    validation.parameters = kept | validation.parameters
    config.game.held_out, config.game.test = {VALIDATION: validation}, None
    return config
