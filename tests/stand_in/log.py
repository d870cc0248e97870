"""The player's log: a JSON object a line, each with its `event`.

start      arguments, pid, port
welcome    seed, areas, protocol, package, capabilities
engine     name, value
parameter  name, sampler (null for a number), seed, value (the number or the sampler's), used
property   name, value
unknown    channel, payload (in hex), for a frame that is then echoed
reset      steps
progress   steps, time, cpu_seconds, and for each `Name?team=N` its decisions and rewards so far
exit       reason
error      traceback, message, as when the trainer's actions are wrong
fault      fault, message. Nothing follows it
"""

import json
import sys
from pathlib import Path


class Log:
    def __init__(self, path, append=False):
        self._file = sys.stdout
        if path != "-":
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._file = Path(path).open("a" if append else "w", encoding="utf-8")  # noqa: SIM115  (open until exit)
        self._sealed = False

    def write(self, event, **facts):
        if not self._sealed:
            print(json.dumps({"event": event, **facts}), file=self._file, flush=True)

    def seal(self):
        self._sealed = True


def read_log(path, event=None):
    """Its finished lines, or those of one event."""
    *lines, _ = Path(path).read_text(encoding="utf-8").split("\n")
    return [entry for entry in map(json.loads, lines) if event in (None, entry["event"])]


def reward_per_decision(path, last=1.0, behavior=None):
    """Own and group reward, over about this fraction of the decisions: of one `Name?team=N`, or of all."""

    def total(counts):
        return counts.get(behavior, 0) if behavior else sum(counts.values())

    *earlier, (decisions, rewards) = (
        (total(entry["decisions"]), total(entry["rewards"])) for entry in read_log(path, "progress")
    )
    decisions_before, rewards_before = min(earlier, key=lambda each: abs(each[0] - (1 - last) * decisions))
    return (rewards - rewards_before) / (decisions - decisions_before)
