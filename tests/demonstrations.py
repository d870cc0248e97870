"""Made-up demonstrations, and .demo files built message by message."""

import io
from dataclasses import fields

import numpy as np
from PIL import Image

from playfield.formats import messages
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions

EVERYTHING = BehaviorSpec(
    (
        Sensor("rays", (4,), stack=2, low=0.0, high=256.0),
        Sensor("eye", (2, 3, 4), "image"),
        Sensor("near", (2, 2), "set"),
    ),
    ActionSpec(1, (3, 2)),
)


def made_up(seed=0, spec=EVERYTHING, rows=30, masked=True):
    """Episodes that end, are cut short, or just stop."""
    random, actions = np.random.default_rng(seed), spec.actions
    return Demonstration.from_records(
        "MadeUp",
        spec,
        agents=np.cumsum(random.random(rows) < 0.1),
        observations=[random.uniform(0, 256, (rows, *sensor.shape)).astype(sensor.dtype) for sensor in spec.sensors],
        actions=Actions(
            random.uniform(-1, 1, (rows, actions.continuous)).astype(np.float32),
            (random.random((rows, len(actions.branches))) * actions.branches).astype(np.int64),
        ),
        masks=np.arange(rows * sum(actions.branches)).reshape(rows, -1) % 3 > 0
        if masked and actions.branches
        else None,
        rewards=random.random(rows, np.float32),
        done=random.random(rows) < 0.2,
        cut_short=random.random(rows) < 0.5,
    )


def contents(demonstration):
    """In a form that `==` compares bit for bit."""

    def frozen(value):
        if isinstance(value, tuple):
            return [frozen(item) for item in value]
        return (value.dtype, value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value

    return {field.name: frozen(getattr(demonstration, field.name)) for field in fields(demonstration)}


def floats(*values, **changes):
    return {"shape": [len(values)], "floats": messages.Floats(values=values).SerializeToString(), **changes}


def png(pixels):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def a_record(*observations, action=None, **info):
    info = {"observations": observations or [floats(0.0)], **info}
    return messages.AgentInfoActionPair(agent_info=info, action={"continuous": [0.5]} if action is None else action)


def demo_bytes(records, /, brain=None, **meta):
    meta = messages.DemonstrationMeta(**{"api_version": 1, "name": "Built", "records": len(records), **meta})
    brain = messages.BrainParameters(brain_name="Built?team=0", **(brain or {"action_spec": {"continuous": 1}}))
    header, *rest = (messages.prefixed(message.SerializeToString()) for message in (meta, brain, *records))
    return header.ljust(33, b"\0") + b"".join(rest)
