"""The stand-in itself, before a trainer that follows a script. Tests that rely on its strictness need it to be real."""

import io
import math
import struct
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from PIL import Image

from playfield.formats.messages import GO_ON, METHOD, RESET, SERVICE, STOP, Envelope, Floats
from playfield.spec.behavior import Sensor
from stand_in import editor_command, read_log
from stand_in.__main__ import parse
from stand_in.brains import Brain, Refusal
from stand_in.catalog import open_scene
from stand_in.channels import PARAMETERS, STATISTICS
from stand_in.faults import CRASH_CODE, FAULTS
from stand_in.sensors import SensorWriter


def allowed_action(info):
    return {
        "continuous": [0.0] * (len(info.observations) - 1),
        "discrete": [list(info.forbidden).index(False), int(info.forbidden[3])],
    }


def converse(log, *options, calls=40, frames=b""):
    """What `busy` sent, and its exit code."""
    heard = []

    def reply(envelope, _):
        heard.append(envelope)
        if len(heard) == 1:
            answer = {"welcome": {"seed": 5, "areas": 2}}
        elif len(heard) == 2:
            answer = {"orders": {"command": RESET, "side_channels": frames}}
        else:
            lists = {each.name: each.agents.each for each in envelope.output.report.behaviors}
            actions = {name: [allowed_action(info) for info in infos if not info.done] for name, infos in lists.items()}
            answer = {
                "orders": {"behaviors": [{"name": key, "actions": {"each": own}} for key, own in actions.items()]}
            }
        return Envelope(header={"status": GO_ON if len(heard) < calls else STOP}, input=answer)

    handler = grpc.unary_unary_rpc_method_handler(reply, Envelope.FromString, Envelope.SerializeToString)
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(SERVICE, {METHOD: handler})])
    command = editor_command("busy", server.add_insecure_port("127.0.0.1:0"), "-logFile", log, *options)
    server.start()
    try:
        return heard, subprocess.run(command, timeout=120, check=False).returncode
    finally:
        server.stop(None)


def test_a_session_goes_as_unitys_does(tmp_path):
    def frame(channel, payload):
        return channel.bytes_le + struct.pack("<i", len(payload)) + payload

    unknown, prize = frame(uuid.UUID(int=77), b"hello"), struct.pack("<i5siiiff", 5, b"prize", 1, 9, 0, 2, 3)
    (first, second, *rest), code = converse(log := tmp_path / "log", frames=unknown + frame(PARAMETERS, prize))
    assert (code, first.output.introduction.protocol, second.HasField("output")) == (0, "1.5.0", False)
    known = []
    for envelope in rest:
        known += [brain.brain_name for brain in envelope.output.introduction.brains]
        assert [each.name for each in envelope.output.report.behaviors] == known
    assert known == ["Early?team=0", "Late?team=0"]
    early = [envelope.output.report.behaviors[0].agents.each for envelope in rest]
    assert all([info.done for info in infos] == sorted((info.done for info in infos), reverse=True) for infos in early)
    ids = {info.id for infos in early for info in infos}
    assert min(ids) < 0 < 32 <= len(ids)
    assert 2 < max(info.reward for infos in early for info in infos) < 3
    assert rest[0].output.report.side_channels == unknown
    assert any(STATISTICS.bytes_le in envelope.output.report.side_channels for envelope in rest)
    assert [(each["sampler"], each["seed"], each["used"]) for each in read_log(log, "parameter")] == [
        ("uniform", 9, True)
    ]


@pytest.mark.parametrize("fault", ["die", "stop", "nan", "nan-reward"])
def test_a_fault_comes_on_time_and_has_the_last_word(fault, tmp_path):
    heard, code = converse(log := tmp_path / "log", "--fault", fault, "--after", 3, calls=6)
    assert read_log(log)[-1]["message"] == FAULTS[fault]
    infos = [info for each in heard[-1].output.report.behaviors for info in each.agents.each]
    signs = {
        "die": code == CRASH_CODE and len(heard) == 5,
        "stop": heard[-1].header.status == STOP,
        "nan": any(np.isnan(Floats.FromString(info.observations[0].floats).values).any() for info in infos),
        "nan-reward": any(math.isnan(info.reward) for info in infos),
    }
    assert [name for name, shown in signs.items() if shown] == [fault]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda each: each.pop(), "asked for"),
        (lambda each: each.reverse(), "forbidden"),
        (lambda each: each[0].continuous.append(0), "has the actions"),
        (lambda each: each[0].discrete.__setitem__(0, 3), "don't have"),
        (lambda each: each[0].continuous.__setitem__(0, math.nan), "isn't a number"),
    ],
)
def test_wrong_actions_are_refused(spoil, message):
    scene, envelope = open_scene("busy", count=4), Envelope()
    brain = Brain("Early", scene, parse(["busy", "--mlagents-port", "0"]))
    brain.report(scene.reset(1)["Early"], envelope.output)
    actions = envelope.input.orders.behaviors.add().actions.each
    for info in envelope.output.report.behaviors[0].agents.each:
        actions.add(**allowed_action(info))
    assert len(brain.take_actions({"Early?team=0": actions}).discrete) == len(actions)
    spoil(actions)
    with pytest.raises(Refusal, match=message):
        brain.take_actions({"Early?team=0": actions})


@pytest.mark.parametrize("channels", [1, 3, 5])
def test_pillow_reads_its_pictures(channels):
    images = np.random.default_rng(0).integers(256, size=(2, 4, 6, channels), dtype=np.uint8)
    writer = SensorWriter(Sensor("eye", images.shape[1:], "image"), "png", channels_first=True)
    assert writer.description.shape == [channels, 4, 6]
    for image, data in zip(images, writer.encode(images), strict=True):
        pictures = [Image.open(io.BytesIO(b"\x89PNG" + png)) for png in data.split(b"\x89PNG")[1:]]
        np.testing.assert_array_equal(np.concatenate(pictures, 2)[..., :channels], image)
