"""Compare every value of a config as Playfield resolves it with how ML-Agents 1.1.0 does. No socket is opened.

Each side also reads what the other writes: Playfield the `configuration.yaml`, and ML-Agents the output of
`check --modern`. The exit status is 1 if a difference isn't deliberate. Use Linux or macOS.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from installing import BENCHMARKS, peer_python

import playfield
from playfield.config.parameters import Constant, Curriculum, distribution_of, lessons_of
from playfield.config.schema import Config
from playfield.learn.curriculum import Syllabus

SAMPLES = BENCHMARKS.parents[1] / "shared" / "samples"
SEED = 100
ABSENT = "absent"

# Patterns of "FILE KEY", where a file that either side refuses has the key "refused".
DELIBERATE = {
    r"(sac|poca)-under-ppo.* refused": "A behavior with another trainer inherits the hyperparameters that apply to it.",
    r"(empty-sections|no-trainer-type|exponent-in-a-count).* refused": "The meaning is clear, so Playfield reads it.",
    r"(fraction-in-a-count|out-of-range).* refused": "ML-Agents would truncate the value, or train on nonsense.",
    r"quoted-false.* behaviors.A.threaded": "ML-Agents takes any text for true.",
    r"leading-zero.* behaviors.A.time_horizon": "Numbers are decimal, where YAML 1.1 reads 010 as 8.",
    r"flat.yaml \(--modern\) refused": "Only Playfield lets a behavior drop a signal of default_settings, with null.",
    r"15.yaml .*reward_signals.(extrinsic.gamma|curiosity)": "The converter drops gamma and use_curiosity.",
    r"(08|11|12|15|flat).yaml default_settings": "The converter drops `default`, which unlisted behaviors need.",
}


class Difference(NamedTuple):
    file: str
    key: str
    ours: Any
    theirs: Any

    @property
    def reason(self) -> str | None:
        return next((why for pattern, why in DELIBERATE.items() if re.search(pattern, f"{self.file} {self.key}")), None)


def in_their_shape(config: Config) -> dict[str, Any]:
    """ML-Agents holds every parameter as lessons with samplers, which it seeds when the run starts."""
    syllabus, parameters = Syllabus(config.environment_parameters, SEED), {}
    for name, parameter in config.environment_parameters.items():
        lessons = []
        for number, lesson in enumerate(lessons_of(parameter)):
            value = syllabus.values(syllabus.numbers | {name: number})[name]
            sampler = {"sampler_type": getattr(value, "sampler_type", "constant")}
            sampler["sampler_parameters"] = distribution_of(value).model_dump()
            named = lesson.name if isinstance(parameter, Curriculum) else name
            lessons.append(lesson.model_dump() | {"name": named, "value": sampler})
        parameters[name] = {"curriculum": lessons}
    return config.model_dump() | {"environment_parameters": parameters or None}


def leaves(ours: Any, theirs: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each of ML-Agents' values beside ours. Keys that only Playfield has are left out, but no signal or name is."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        is_named = key.endswith(("behaviors.", "environment_parameters.", "reward_signals."))
        names = theirs | {name: None for name, own in ours.items() if is_named and own is not None}
        for name in names:
            if not (name == "seed" and theirs.keys() == Constant.model_fields.keys()):  # a constant never uses it
                yield from leaves(ours.get(name, ABSENT), theirs.get(name, ABSENT), f"{key}{name}.")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from leaves(*pair, f"{key}{index}.")
    else:
        yield key.removesuffix("."), ours, theirs


def compare(name: str, path: Path, answer: dict[str, str]) -> list[Difference]:
    """Every value, equal or not."""
    checked = playfield.check(path)
    if checked.config is None or "refusal" in answer:
        both = (" ".join(checked.errors).replace(str(path), name), answer.get("refusal", ""))
        return [Difference(name, "refused", *(each or "read" for each in both))]
    theirs = yaml.load(answer["configuration"], yaml.FullLoader)
    return [Difference(name, *each) for each in leaves(in_their_shape(checked.config), theirs)]


def compare_all(files: dict[str, Path], scratch: Path) -> list[Difference]:
    def written(name: str, text: str) -> Path:
        path = scratch / name.replace("/", "-")
        path.write_text(text, encoding="utf-8")
        return path

    checks = {name: playfield.check(path) for name, path in files.items()}
    old = {name: checked for name, checked in checks.items() if checked.layout != "modern"}
    files = files | {f"{name} (--modern)": written(f"modern-{name}", own.modern or "") for name, own in old.items()}
    jobs = json.dumps([(str(path), name in old, SEED) for name, path in files.items()])
    command = [peer_python("mlagents-learn"), "-I", BENCHMARKS / "peers" / "resolve_mlagents.py"]
    output = subprocess.run(command, input=jobs, capture_output=True, text=True, check=False)
    if output.returncode:
        sys.exit(output.stderr)
    values = []
    for (name, path), answer in zip(files.items(), json.loads(output.stdout.splitlines()[-1]), strict=True):
        values += compare(name, path, answer)
        if stored := answer.get("configuration"):
            values += compare(f"configuration.yaml of {name}", written(f"stored-{name}", stored), answer)
    return values


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the public samples and tricky_configs.yaml")
    given = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        files = {"/".join(path.parts[-2:]): path for path in given or sorted(SAMPLES.rglob("*.yaml"))}
        tricky = {} if given else yaml.safe_load((BENCHMARKS / "tricky_configs.yaml").read_bytes())
        for name, text in tricky.items():
            files[f"{name}.yaml"] = Path(folder, f"{name}.yaml")
            files[f"{name}.yaml"].write_text(text, encoding="utf-8")
        values = compare_all(files, Path(folder))

    by_reason = defaultdict(list)
    for each in values:
        if each.ours != each.theirs:
            by_reason[each.reason].append(each)
    unexplained = by_reason.pop(None, [])
    for reason, differences in [*by_reason.items(), ("Not deliberate:", unexplained)]:
        if differences:
            print(reason)
        for file, key, *pair in differences:
            ours, theirs = ("a section" if isinstance(each, dict) else each for each in pair)
            print(f"  {file} {key}: {ours} here, {theirs} in ML-Agents")
    deliberate = sum(map(len, by_reason.values()))
    print(
        f"{len(files)} files, {len(values):,} values: {deliberate} differ deliberately, {len(unexplained)} otherwise."
    )
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
