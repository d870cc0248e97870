"""Check the automatic choice of device: train each case on the CPU and on the GPU, and see which would be chosen.

Each device has the threads and the precision that naming it gives. Speeds leave out the start, which is timed apart.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from gpu import ONLY_TRAINING
from reporting import OUT, print_table, write_json

import playfield
from playfield.run.callbacks import Event

_SAC = ["trainer_type=sac", "game.count=64", "hyperparameters={batch_size: 256, steps_per_update: 16}"]
CASES = {  # a target and its settings
    "chase-original": ("chase-original", []),
    "hummingbird-original": ("hummingbird-original", []),
    "racer, 16 games": ("racer", ["game.count=16"]),
    "racer": ("racer", []),
    "hummingbird": ("hummingbird", []),
    "chase": ("chase", []),
    "car-racing": ("car-racing", []),
    "tower": ("tower", []),
    "tower-original": ("tower-original", []),
    "racer with POCA": ("racer", ["trainer_type=poca"]),
    "racer with SAC": ({"game": {"env": "racer"}, "behaviors": {"Racer": {}}}, _SAC),
    "car with SAC": ({"game": {"env": "car-racing"}, "behaviors": {"CarRacing": {}}}, _SAC),
}
_WARM_UP_UPDATES, _WARM_UP_SECONDS = 2, 0.3


def train(case: str, device: str | None, **options: Any) -> Any:
    target, settings = CASES[case]
    with tempfile.TemporaryDirectory() as folder:
        common = {"settings": [*ONLY_TRAINING, *settings], "seed": 1, "results_dir": folder, "progress": False}
        return playfield.train(target, device=device, **common, **options)


def speed(case: str, device: str, seconds: float) -> dict[str, float]:
    """Steps a second of the first behavior to learn, from one update to another."""
    events: list[tuple[float, Event]] = []
    warm: list[tuple[float, int]] = []

    def note(event: Event) -> None:
        if event.kind != "update" or (events and event.behavior != events[0][1].behavior):
            return
        events.append((now := time.perf_counter(), event))
        if len(events) >= _WARM_UP_UPDATES and now - events[0][0] >= _WARM_UP_SECONDS:
            warm.append((now, event.steps))
            if now - warm[0][0] >= seconds:
                event.stop()

    start = time.perf_counter()
    train(case, device, max_steps=10**9, callback=note)
    (began, before), (ended, after) = warm[0], warm[-1]
    return {"steps_per_second": (after - before) / (ended - began), "seconds_to_learn_once": events[0][0] - start}


def measure(case: str, options: argparse.Namespace) -> dict[str, Any]:
    result: dict[str, Any] = {device: speed(case, device, options.seconds) for device in ("cpu", options.device)}
    result["chosen"] = train(case, None, time_limit=1e-3).config.torch_settings.device
    print(case, result, file=sys.stderr, flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--json", type=Path, default=OUT / "gpu_choice.json", help="where the details go")
    options = parser.parse_args()
    results = {case: measure(case, options) for case in options.cases}
    rows = [
        (case, *(f"{own[device]['steps_per_second']:,.0f}" for device in ("cpu", options.device)), own["chosen"])
        for case, own in results.items()
    ]
    print_table(("Steps a second", "CPU", "GPU", "Chosen"), rows)
    gpu = options.device.startswith("cuda") and torch.cuda.get_device_name(options.device)
    write_json(options.json, {"gpu": gpu, "results": results})


if __name__ == "__main__":
    main()
