"""Tune a peer for time to the score, on validation levels only.

Each trial changes a few settings of one of the best so far, starting from `settings` in peers/GAME-PEER.yaml.
Trials run on one thread and are ranked by CPU time, so the machine need not be idle. A rerun continues the log.
"""

import argparse
import json
import os
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the judge's matrices are too small to share out

import yaml
from challenges import CHALLENGES, Challenge
from contestants import read_tuning
from installing import PEERS
from judge import peer_candidate
from reporting import OUT
from runs import train_peer

Settings = dict[str, Any]
Trial = dict[str, Any]

HOPELESS = 8.0  # this far below the target, earlier checkpoints aren't worth judging


def run_trial(peer: str, challenge: Challenge, settings: Settings, seed: int, cpu_seconds: float) -> Trial:
    curve, rewards, passes, target = [], [], [], challenge.validation_target
    with tempfile.TemporaryDirectory() as folder:
        limits = {"cap": 5 * cpu_seconds, "checkpoint_seconds": 2.0, "cpu_seconds": cpu_seconds}
        run = train_peer(peer, challenge, settings | {"threads": 1}, seed, Path(folder), **limits)
        for checkpoint in reversed(run.checkpoints):
            score, seconds = peer_candidate(checkpoint.path).score(challenge.validation), checkpoint.cpu_seconds
            curve.insert(0, (round(seconds, 1), checkpoint.steps, *(round(score[name], 2) for name in target)))
            passes += [seconds] if all(score[name] >= least for name, least in target.items()) else []
            rewards.append(score["reward"])
            if score["reward"] < target["reward"] - HOPELESS:
                break
    shortfall = max(target["reward"] - max(rewards), 0)
    cost = min(passes, default=cpu_seconds + shortfall)
    return {"settings": settings, "seed": seed, "passed": bool(passes), "cost": round(cost, 1), "curve": curve}


def ranked(trials: list[Trial]) -> list[tuple[Settings, list[float]]]:
    """Each set of settings with its costs, best mean first."""
    costs = defaultdict(list)
    for trial in trials:
        costs[json.dumps(trial["settings"], sort_keys=True)].append(trial["cost"])
    return [(json.loads(key), costs[key]) for key in sorted(costs, key=lambda key: statistics.mean(costs[key]))]


def propose(trials: list[Trial], space: dict[str, list[Any]], chance: random.Random) -> Settings:
    """A leader again if it has had only one seed, since that may be luck; or else a leader with three changes."""
    leaders = ranked(trials)[:3]
    if len(leaders[0][1]) == 1:
        return leaders[0][0]
    settings, _ = chance.choice([leaders[0], *leaders])
    for key in chance.sample(sorted(space), 3):
        values = space[key]
        if settings.get(key) in values:  # `--try` may have left the space
            place = values.index(settings[key])
            values = [value for index, value in enumerate(values) if abs(index - place) == 1]
        settings[key] = chance.choice(values)
    return settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("--game", choices=CHALLENGES, default="racer")
    parser.add_argument("--trials", type=int, default=30, help="how many to add")
    parser.add_argument("--seed", type=int, default=0, help="of the search")
    parser.add_argument("--cpu-seconds", type=float, default=45, help="for each trial")
    parser.add_argument("--try", dest="changes", type=yaml.safe_load, help="'{KEY: VALUE}': try this, don't search")
    options = parser.parse_args()
    challenge = CHALLENGES[options.game]
    tuning = read_tuning(challenge, options.peer)
    log = OUT / f"tuning-{options.game}-{options.peer}.jsonl"
    log.parent.mkdir(exist_ok=True)
    log.touch()
    for _ in range(options.trials):
        trials = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
        if options.changes is not None or not trials:
            settings = tuning["settings"] | (options.changes or {})
        else:
            settings = propose(trials, tuning["space"], random.Random(f"{options.seed} {len(trials)}"))
        trial = run_trial(options.peer, challenge, settings, 1000 + len(trials), options.cpu_seconds)
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps(trial), file=file)
        changed = {key: value for key, value in settings.items() if value != tuning["settings"].get(key)}
        print(trial["cost"], changed, trial["curve"], flush=True)


if __name__ == "__main__":
    main()
