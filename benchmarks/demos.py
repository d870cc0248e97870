"""Check that ML-Agents 1.1.0 reads the demonstrations that Playfield writes, and time both loaders on a long one.

ML-Agents is installed under benchmarks/.peers on first use, with Python 3.10.12 from `micromamba`. Use Linux or macOS.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from reporting import OUT, print_table, write_json

from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import read_demos
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions

PEER = Path(__file__).resolve().parent / ".peers" / "mlagents"
# Only what its demo loader uses, within its own bounds.
PIP_CALLS = [
    ["numpy==1.23.5", "protobuf<3.21", "h5py", "pillow"],
    ["--no-deps", "mlagents==1.1.0", "mlagents-envs==1.1.0"],
]

# Runs in the peer's Python. One module is imported only for a type annotation, and would need PyTorch.
PEER_LOADER = """
import sys, time, types
import numpy as np
sys.modules["mlagents.trainers.torch_entities.action_log_probs"] = types.SimpleNamespace(LogProbsTuple=object)
from mlagents.trainers.buffer import BufferKey
from mlagents.trainers.demo_loader import demo_to_buffer, load_demonstration
from mlagents.trainers.trajectory import ObsUtil
from mlagents_envs.rpc_utils import steps_from_proto

start = time.process_time()
spec, buffer = demo_to_buffer(sys.argv[1], 1)
print(time.process_time() - start)
if len(sys.argv) > 2:
    keys = {f"sensor{index}": ObsUtil.get_name_at(index) for index in range(len(spec.observation_specs))}
    keys.update(continuous=BufferKey.CONTINUOUS_ACTION, discrete=BufferKey.DISCRETE_ACTION)
    keys.update(rewards=BufferKey.ENVIRONMENT_REWARDS, done=BufferKey.DONE)
    arrays = {name: np.array([np.array(row) for row in buffer[key]]) for name, key in keys.items() if key in buffer}
    steps = [steps_from_proto([record.agent_info], spec) for record in load_demonstration(sys.argv[1])[1]]
    arrays["truncated"] = [ended.interrupted.any() for _, ended in steps]
    if spec.action_spec.discrete_size:
        arrays["forbidden"] = [np.hstack(deciding.action_mask)[0] for deciding, _ in steps if len(deciding)]
    np.savez(sys.argv[2], **arrays)
"""

VECTOR = Sensor("vector", (8,))
IMAGES = tuple(Sensor(f"image{channels}", (6, 9, channels), "image") for channels in (1, 3, 4))
CASES = {
    "vector": BehaviorSpec((VECTOR,), ActionSpec(2)),
    "masks": BehaviorSpec((VECTOR, Sensor("stacked", (6,), stack=3)), ActionSpec(0, (3, 4))),
    "hybrid": BehaviorSpec((VECTOR, Sensor("set", (3, 2), "set")), ActionSpec(2, (3,))),
    "images": BehaviorSpec((*IMAGES, VECTOR), ActionSpec(0, (5,))),
}


def peer_python() -> Path:
    python, receipt, wanted = PEER / "bin" / "python", PEER / "installed.json", json.dumps(PIP_CALLS)
    if not (receipt.exists() and receipt.read_text(encoding="utf-8") == wanted):
        print(f"Installing ML-Agents in {PEER}", file=sys.stderr)
        if not python.exists():
            if not shutil.which("micromamba"):
                sys.exit("ML-Agents needs Python 3.10.12. Install micromamba, which will fetch it.")
            subprocess.run(
                ["micromamba", "create", "-qy", "-p", PEER, "-c", "conda-forge", "python=3.10.12", "pip"], check=True
            )
        for arguments in PIP_CALLS:
            subprocess.run([python, "-m", "pip", "install", "-q", *arguments], check=True)
        receipt.write_text(wanted, encoding="utf-8")
    return python


def load_with_peer(demo: Path, *arrays: Path) -> float:
    """The processor seconds that `demo_to_buffer` took. What it read goes to `arrays`, if that is given."""
    return float(subprocess.check_output([peer_python(), "-I", "-c", PEER_LOADER, demo, *arrays]))


def made_up(spec: BehaviorSpec, rows: int, episode_rows: int) -> Demonstration:
    random, actions = np.random.default_rng(0), spec.actions
    return Demonstration.from_records(
        "MadeUp",
        spec,
        agents=np.zeros(rows),
        observations=[random.uniform(0, 256, (rows, *sensor.shape)).astype(sensor.dtype) for sensor in spec.sensors],
        actions=Actions(
            random.uniform(-1, 1, (rows, actions.continuous)).astype(np.float32),
            (random.random((rows, len(actions.branches))) * actions.branches).astype(np.int64),
        ),
        masks=random.random((rows, sum(actions.branches))) < 0.8 if actions.branches else None,
        rewards=random.random(rows, np.float32),
        done=np.arange(1, rows + 1) % episode_rows == 0,
        cut_short=random.random(rows) < 0.5,
    )


def check(spec: BehaviorSpec, folder: Path) -> None:
    """ML-Agents drops the last record, has channels first, and pairs each observation with the action before."""
    ours = made_up(spec, 200, 10)
    write_demo(folder / "check.demo", ours)
    load_with_peer(folder / "check.demo", folder / "read.npz")
    expected = {"rewards": ours.rewards[:-1], "done": (ours.terminal | ours.truncated)[:-1]}
    expected["truncated"] = np.roll(ours.truncated, 1)
    for index, (sensor, values) in enumerate(zip(spec.sensors, ours.observations, strict=True)):
        expected[f"sensor{index}"] = (np.moveaxis(values, 3, 1) / 255 if sensor.kind == "image" else values)[:-1]
    expected |= {name: np.roll(values, 1, 0)[:-1] for name, values in ours.actions._asdict().items() if values.size}
    if ours.masks is not None:
        expected["forbidden"] = ~ours.masks[ours.acted]
    with np.load(folder / "read.npz") as theirs:
        for name, values in expected.items():
            np.testing.assert_allclose(theirs[name].astype(float), values.astype(float), rtol=1e-6, err_msg=name)


def race(steps: int, folder: Path) -> dict[str, float]:
    path = folder / "long.demo"
    write_demo(path, made_up(CASES["vector"], steps, 200))
    start = time.process_time()
    read_demos(path)
    return {"playfield": time.process_time() - start, "mlagents": load_with_peer(path)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="records in the timed demonstration")
    parser.add_argument("--json", type=Path, default=OUT / "demos.json", help="where the results go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, spec in CASES.items():
            check(spec, Path(folder))
            print(f"ML-Agents reads the same values: {name}", flush=True)
        seconds = race(options.steps, Path(folder))
    rows = [(name, f"{took:.2f}", f"{options.steps / took:,.0f}") for name, took in seconds.items()]
    print_table(("Loader", "Processor seconds", "Records a second"), rows)
    write_json(options.json, {"checked": list(CASES), "steps": options.steps, "seconds": seconds})


if __name__ == "__main__":
    main()
