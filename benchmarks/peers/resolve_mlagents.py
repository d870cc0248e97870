"""Runs in ML-Agents' Python: resolves the configs named on standard input, and prints the results last."""

import json
import sys

import cattr
import yaml
from mlagents.trainers import upgrade_config
from mlagents.trainers.cli_utils import load_config
from mlagents.trainers.environment_parameter_manager import EnvironmentParameterManager
from mlagents.trainers.learn import parse_command_line
from mlagents.trainers.settings import RunOptions, TrainerSettings


def upgraded(path):
    document = upgrade_config.remove_nones(upgrade_config.convert(load_config(path), None, None))
    for parameter in document.get("environment_parameters", {}).values():
        # The converter writes lessons as {NAME: lesson}, which 1.1.0 itself can't read.
        if "curriculum" in parameter:
            lessons = parameter["curriculum"]
            parameter["curriculum"] = [{"name": name, **own} for each in lessons for name, own in each.items()]
    return RunOptions.from_dict(document)


def resolve(path, is_old, seed):
    TrainerSettings.default_override = None  # a class attribute, which would leak into the next file
    try:
        options = upgraded(path) if is_old else parse_command_line([path])
        EnvironmentParameterManager(options.environment_parameters, seed)  # seeds the samplers
        return {"configuration": yaml.dump(cattr.unstructure(options), sort_keys=False)}
    except Exception as error:
        return {"refusal": f"{type(error).__name__}: {error}".splitlines()[0]}


if __name__ == "__main__":
    parse_command_line([])  # registers the trainers
    print(json.dumps([resolve(*job) for job in json.load(sys.stdin)]))
