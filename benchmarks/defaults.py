"""Time to a score on Gymnasium's environments: Playfield with no config, and Stable-Baselines3 with rl-zoo's settings.

The clock runs from process start to the first checkpoint whose mean over 100 episodes reaches the score. Checkpoints
are judged afterwards, with sampled actions. The peer is stopped once it has had `--patience` times Playfield's median.
"""

import argparse
import math
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from challenges import Subject
from installing import BENCHMARKS, peer_python
from judge import EPISODES, Candidate, peer_candidate, playfield_candidate
from progress import first_pass
from reporting import OUT, package_versions, print_table, write_json
from runs import Checkpoint, Run, train_peer, train_playfield

from playfield.run.defaults import default_config
from playfield.run.scores import Exam

ZOO = yaml.safe_load((BENCHMARKS / "peers" / "zoo.yaml").read_text(encoding="utf-8"))
ROUND = 20  # episodes
CHECKPOINTS, SPACING = 40, 1.15


def mean_reward(candidate: Candidate, exam: Exam, score: float) -> float:
    """Of 100 episodes, or of fewer once it is clear that they will fall short of `score`."""
    rewards: list[float] = []
    for exam.seed in range(EPISODES // ROUND):
        (played,) = exam.play(candidate.actors(exam.env)).values()
        rewards += [episode.reward for episode in played.episodes]
        if np.mean(rewards) + 2.5 * np.std(rewards) / math.sqrt(len(rewards)) < score:
            break
    return float(np.mean(rewards))


def judge(run: Run, load: Callable[[Path], Candidate], exam: Exam, score: float) -> dict[str, Any]:
    rewards: dict[Checkpoint, float] = {}

    def passes(checkpoint: Checkpoint) -> bool:
        rewards[checkpoint] = mean_reward(load(checkpoint.path), exam, score)
        return rewards[checkpoint] >= score

    first = first_pass(run.checkpoints, SPACING, passes)
    return {
        "seconds": first.seconds if first else math.inf,
        "steps": first and first.steps,
        "best_reward": max(rewards.values(), default=None),
        "peak_megabytes": run.peak_megabytes,
        "judged": [[round(each.seconds, 1), each.steps, round(reward, 1)] for each, reward in sorted(rewards.items())],
    }


def compare(name: str, seeds: list[int], patience: float, cap: float, folder: Path) -> dict[str, Any]:
    env, zoo = f"gym:{name}", ZOO[name] | {"activation": "tanh", "threads": 1}  # its fastest with these networks
    subject, exam = Subject(env, name, {}), Exam(env, {}, ROUND, 0, threads=2)
    often = [f"checkpoint_interval={default_config(env)['default_settings']['max_steps'] // CHECKPOINTS}"]
    ours = partial(train_playfield, subject, env)
    theirs = partial(train_peer, "sb3", subject, script="train_zoo", checkpoint_seconds=0)
    ours(["max_steps=5000"], 0, folder / "warm", cap=cap)
    theirs(zoo | {"steps": 1, "ppo": zoo["ppo"] | {"n_steps": 4}}, 0, folder / "warm-sb3", cap=cap)
    with exam.env:
        runs = [ours(often, seed, folder / f"playfield-{seed}", cap=cap) for seed in seeds]
        playfield = [judge(run, playfield_candidate, exam, zoo["score"]) for run in runs]
        allowed = patience * statistics.median(each["seconds"] for each in playfield)
        cap = allowed if allowed < math.inf else cap
        runs = [theirs(zoo, seed, folder / f"sb3-{seed}", cap=cap) for seed in seeds]
        sb3 = [judge(run, peer_candidate, exam, zoo["score"]) for run in runs]
    return {"score": zoo["score"], "seeds": seeds, "cap": cap, "playfield": playfield, "sb3": sb3}


def describe(runs: list[dict[str, Any]], cap: float) -> list[str]:
    def seconds(value: float) -> str:
        return f"{value:.1f}" if value < math.inf else f"over {cap:.0f}"

    best = ", ".join("none" if each["best_reward"] is None else f"{each['best_reward']:.0f}" for each in runs)
    times = [each["seconds"] for each in runs]
    return [seconds(statistics.median(times)), ", ".join(map(seconds, times)), best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", nargs="+", choices=ZOO, default=list(ZOO))
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default=[1, 2, 3])
    parser.add_argument("--patience", type=float, default=math.inf, help="the peer's time, over Playfield's median")
    parser.add_argument("--cap", type=float, default=900, help="seconds for a run, unless --patience says")
    parser.add_argument("--json", type=Path, default=OUT / "defaults.json")
    options = parser.parse_args()
    results: dict[str, Any] = {
        "versions": {"playfield": package_versions(), "sb3": package_versions(peer_python("sb3"))}
    }
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.envs:
            own = results[name] = compare(name, options.seeds, options.patience, options.cap, Path(temporary) / name)
            for library, cap in (("playfield", options.cap), ("sb3", own["cap"])):
                rows.append([name, own["score"], library, *describe(own[library], cap)])
            write_json(options.json, results)
    print_table(["Environment", "Score", "Library", "Median seconds", "By seed", "Best judged"], rows)


if __name__ == "__main__":
    main()
