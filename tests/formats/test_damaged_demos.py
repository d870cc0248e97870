import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from demonstrations import a_record, demo_bytes, floats, made_up, png

from playfield.formats import demo_layout, messages
from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import read_demos
from playfield.spec.errors import PlayfieldError

pytestmark = pytest.mark.usefixtures("in_tmp_path")
PATH = Path("shown.demo")
BLANK = png(np.zeros((1000, 1000), np.uint8))


def image(*shape, pngs=BLANK, **changes):
    return a_record({"shape": shape, "compression": 1, "pngs": pngs, "dimension_properties": [2, 2, 1], **changes})


CAUSES = {
    "the file is empty": b"",
    "not a demonstration": b"behaviors:\n  Racer:\n    trainer_type: ppo\n",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "the recording is empty": demo_bytes([]),
    "version 2": demo_bytes([a_record()], api_version=2),
    "2019 layout": demo_bytes([messages.Agent2019(observations=[1.0, 2.0], id=7)]),
    "1 of the 2,000,000,000 records": demo_bytes([a_record()], records=2_000_000_000),
    "0 of the -1 records": demo_bytes([a_record()], records=-1),
    "record 2 is blank": demo_bytes([a_record()], records=0) + bytes(100_000),
    "no valid actions": demo_bytes([a_record()], {"action_spec": {"branches": [0]}}),
    "65,536 values and choices": demo_bytes([a_record()], {"action_spec": {"continuous": 2_000_000_000}}),
    "sensors are over the limit": demo_bytes([a_record(*[floats()] * 300)]),
    "settings are corrupt": demo_bytes([a_record()], {"action_spec": {"continuous": 1}, "sensor_settings": [{}]}),
    r"record 2, there are 2 observations": demo_bytes([a_record(), a_record(floats(0), floats(0))]),
    r"record 2, the action has 2 values": demo_bytes([a_record(), a_record(action={"continuous": [0, 0]})]),
    r"shape \[8000000\] has 1 values": demo_bytes([a_record(floats(0, shape=[8_000_000]))]),
    r"the shape \[-1\]": demo_bytes([a_record(floats(0, shape=[-1]))]),
    "record 2 has nan as a value of sensor 0": demo_bytes([a_record(), a_record(floats(np.nan))]),
    "inf as a reward": demo_bytes([a_record(reward=np.inf)]),
    "nan as an action": demo_bytes([a_record(action={"continuous": [np.nan]})]),
    "limit of 8,388,608 values": demo_bytes([image(50_000, 50_000, 3)]),
    "2,000 channels": demo_bytes([image(1, 1, 2000)]),
    "1000 x 1000, in an image of 4 x 4": demo_bytes([image(4, 4, 3)]),
    "would take 286 MiB": demo_bytes([image(1000, 1000, 3)] * 100),
    "1 of its 2 PNG pictures": demo_bytes([image(1000, 1000, 4)]),
    "channel mapping": demo_bytes([image(1000, 1000, 3, channel_mapping=[0, 0, 7])]),
    "can't be decoded": demo_bytes([image(2, 2, 3, pngs=png(np.zeros((2, 2))).replace(b"IDAT", b"IDAX"))]),
    "unknown compression": demo_bytes([image(2, 2, 3, compression=5)]),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_bad_file_is_refused_by_its_cause_before_memory_is_spent(cause):
    PATH.write_bytes(CAUSES[cause])
    tracemalloc.start()
    try:
        with pytest.raises(PlayfieldError, match=rf"Can't read shown.demo: .*{cause}"):
            read_demos(PATH)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_RECORDS", "MAX_RECORD_BYTES"])
def test_an_oversized_file_is_refused(limit, monkeypatch):
    PATH.write_bytes(demo_bytes([a_record(floats(*range(20)))] * 60))
    monkeypatch.setattr(demo_layout, limit, 50)
    with pytest.raises(PlayfieldError, match="is over"):
        read_demos(PATH)


def test_nothing_to_read_is_an_error():
    with pytest.raises(PlayfieldError, match="Can't read shown"):
        read_demos(PATH)
    with pytest.raises(PlayfieldError, match=r"no \.demo files"):
        read_demos(Path())


def test_a_file_cut_anywhere_is_refused():
    write_demo(PATH, made_up(rows=2))
    data = PATH.read_bytes()
    for length in range(1, len(data)):
        PATH.write_bytes(data[:length])
        with pytest.raises(PlayfieldError, match="truncated"):
            read_demos(PATH)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_refused_or_read_consistently(seed):
    write_demo(PATH, made_up(seed, rows=3))
    whole, random = PATH.read_bytes(), np.random.default_rng(seed)
    for _ in range(250):
        data = bytearray(whole)
        for place in random.integers(len(data), size=random.integers(1, 4)):
            data[place : place + random.choice([0, 1, 1, 1, 4])] = random.bytes(random.choice([0, 1, 1, 1, 4]))
        PATH.write_bytes(data)
        try:
            shown = read_demos(PATH)
        except PlayfieldError:
            continue
        for sensor, values in zip(shown.spec.sensors, shown.observations, strict=True):
            assert (values.shape, values.dtype) == ((len(shown), *sensor.shape), sensor.dtype)
        assert all(np.isfinite(values).all() for values in (*shown.observations, *shown.actions, shown.rewards))
        assert ((shown.actions.discrete >= 0) & (shown.actions.discrete < shown.spec.actions.branches)).all()
        assert not shown.acted[-1]
