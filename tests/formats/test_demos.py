import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from demonstrations import EVERYTHING, a_record, contents, demo_bytes, floats, made_up, png

from playfield.formats import demo_layout
from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import read_demo_file, read_demos
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.demonstration import join
from playfield.spec.errors import PlayfieldError

pytestmark = pytest.mark.usefixtures("in_tmp_path")
PATH = Path("shown.demo")
PIXELS = np.arange(2 * 5 * 3).reshape(2, 5, 3) * 3
OLD_BRAIN = {"old_action_sizes": [1], "old_actions_are_continuous": 1}


def read(data, pairing=None):
    PATH.write_bytes(data)
    return read_demo_file(PATH, pairing)


@pytest.mark.parametrize("seed", range(40))
def test_what_is_written_is_read_back(seed):
    random = np.random.default_rng(seed)
    shapes = [tuple(random.integers(1, 8, rank).tolist()) for rank in random.integers(1, 4, random.integers(1, 4))]
    sensors = tuple(Sensor(f"é{shape}", shape, ("vector", "set", "image")[len(shape) - 1]) for shape in shapes)
    branches = tuple(random.integers(2, 5, random.integers(3)).tolist())
    spec = BehaviorSpec(sensors, ActionSpec(int(random.integers(not branches, 3)), branches))
    shown = made_up(seed, spec, rows=int(random.integers(1, 40)), masked=seed % 2)
    write_demo(PATH, shown)
    assert contents(read_demos(PATH)) == contents(shown)


def test_the_first_format_still_opens():
    shown = read_demos(Path(__file__).parents[1] / "fixtures" / "format-1.demo")
    assert (shown.name, shown.spec, len(shown)) == ("MadeUp", EVERYTHING, 6)
    assert shown.actions.discrete.tolist() == [[0, 1], [2, 0], [1, 0], [0, 0], [0, 1], [0, 0]]
    assert (shown.terminal.argmax(), shown.truncated.argmax()) == (4, 2)
    assert shown.masks[0].tolist() == [False, True, True, False, True]
    assert shown.observations[1][5, 1, 2].tolist() == [149, 255, 51, 221]
    numbers = shown.observations[0][0, 0], shown.actions.continuous[0, 0], shown.reward_mean()
    assert numbers == pytest.approx((180.2835, -0.0115, 1.4434), abs=1e-4)


def test_a_long_name_is_cut_only_in_the_slot():
    write_demo(PATH, replace(made_up(), name="驾驶" * 20))
    assert read_demos(PATH).name == "驾驶" * 20


def test_a_folder_is_read_in_order_with_a_break_between_files(caplog):
    caplog.set_level(logging.INFO, "playfield")
    for seed, name in enumerate("cab"):
        write_demo(Path("all", f"{name}.demo"), made_up(seed))
    Path("all/notes.txt").touch()
    assert contents(read_demos(Path("all"))) == contents(join([made_up(1), made_up(2), made_up(0)]))
    assert "a.demo as lagged" in caplog.messages[0]


@pytest.mark.parametrize(
    ("field", "actions", "pairing"),
    [
        ("continuous", [0, 1, 2, 0, 3, 4], "lagged"),
        ("continuous", [9, 1, 2, 0, 3, 4], "lagged"),  # begun in the middle of an episode
        ("continuous", [1, 2, 9, 3, 4, 9], "aligned"),
        ("old_actions", [0, 1, 2, 0, 3, 4], "lagged"),
        ("old_actions", [1, 2, 9, 3, 4, 9], "aligned"),
        ("old_actions", [1, 2, 0, 3, 4, None], "aligned"),
    ],
)
def test_each_observation_gets_the_action_chosen_for_it(field, actions, pairing):
    records = [a_record(action={field: [] if a is None else [a]}, done=i == 2) for i, a in enumerate(actions)]
    shown, found = read(demo_bytes(records, OLD_BRAIN))
    assert (found, shown.name) == (pairing, "Built")
    assert shown.actions.continuous[:, 0].tolist() == [1, 2, 0, 3, 4, 0]


def test_the_pairing_can_be_overruled():
    data = demo_bytes([a_record(action={"continuous": [value]}) for value in (0, 1, 2)])
    assert read(data, "aligned").demonstration.actions.continuous[:, 0].tolist() == [0, 1, 0]
    with pytest.raises(PlayfieldError, match="Did you mean 'lagged'"):
        read(data, "laged")


def test_doubtful_actions_are_warned_of(caplog):
    read(demo_bytes([a_record()] * 2))
    assert not caplog.messages
    records = [a_record(action={"discrete": [choice]}) for choice in (0, -1, 3)]
    shown, _ = read(demo_bytes(records, {"action_spec": {"branches": [3]}}))
    assert not shown.actions.discrete.any()
    assert "outside the branches [3]" in caplog.messages[0]
    assert "Every action in shown.demo is zero" in caplog.messages[1]


def test_a_mask_forbids_unless_it_has_the_wrong_length():
    records = [a_record(action={"discrete": [1]}, forbidden=mask) for mask in ([True, False], [], [True])]
    shown, _ = read(demo_bytes(records, {"action_spec": {"branches": [2]}}))
    assert shown.masks.tolist() == [[False, True], [True, True], [True, True]]


@pytest.mark.parametrize(("lost", "records"), [(0, 3), (5, 2)])
def test_an_unclosed_recording_keeps_its_whole_records(lost, records, caplog):
    data = demo_bytes([a_record()] * 3, records=0)
    assert len(read(data[: len(data) - lost]).demonstration) == records
    assert "never closed" in caplog.text


def test_what_follows_the_records_is_skipped(caplog):
    data = demo_bytes([a_record()] * 3)
    assert len(read(data + data[1 : 1 + data[0]]).demonstration) == 3
    assert not caplog.messages
    assert len(read(data + data).demonstration) == 3
    assert "Ignoring" in caplog.text


@pytest.mark.parametrize("packing", [b"\x0d%b\x0d%b", b"\x0a\x04%b\x0a\x04%b"], ids=["one by one", "two runs"])
def test_floats_need_not_come_in_one_run(packing):
    observation = {"shape": [2], "floats": packing % (np.float32(1.5).tobytes(), np.float32(-2).tobytes())}
    assert read(demo_bytes([a_record(observation)])).demonstration.observations[0].tolist() == [[1.5, -2]]


@pytest.mark.parametrize(
    ("observation", "expected"),
    [
        ({"shape": [2, 5, 3], "dimension_properties": [2, 2, 1]}, PIXELS),
        ({"shape": [3, 2, 5], "dimension_properties": [1, 2, 2]}, PIXELS),
        ({"shape": [2, 5, 3]}, PIXELS),
        ({"shape": [3, 2, 5]}, PIXELS),
        ({"shape": [2, 5, 1]}, PIXELS[..., 1:2]),  # which is their mean
        ({"shape": [2, 5, 2], "channel_mapping": [1, -1, 0]}, PIXELS[..., [2, 0]]),
        ({"shape": [2, 5, 4], "pngs": png(PIXELS) + png(PIXELS + 1)}, np.dstack([PIXELS, PIXELS[..., 0] + 1])),
    ],
)
def test_images_become_bytes_with_channels_last(observation, expected):
    shown, _ = read(demo_bytes([a_record({"compression": 1, "pngs": png(PIXELS), **observation})]))
    assert (shown.spec.sensors[0].kind, shown.observations[0].dtype) == ("image", np.uint8)
    assert np.array_equal(shown.observations[0], [expected])


@pytest.mark.parametrize("layout", [{"shape": [2, 5, 3]}, {"shape": [3, 2, 5], "dimension_properties": [1, 2, 2]}])
def test_an_uncompressed_image_keeps_its_values(layout):
    values = np.float32(PIXELS / 7 - 3)
    shown, _ = read(demo_bytes([a_record(floats(*values.ravel(), **layout))]))
    assert shown.spec.sensors[0].is_raw
    assert np.array_equal(shown.observations[0], [values])


def test_recordings_of_one_camera_join_whether_compressed_or_not():
    messages = [{"compression": 1, "pngs": png(PIXELS), "shape": [2, 5, 3]}, floats(*PIXELS.ravel(), shape=[2, 5, 3])]
    joined = join([read(demo_bytes([a_record(each)])).demonstration for each in messages])
    assert joined.spec.sensors[0].is_raw
    assert np.allclose(joined.observations[0], [PIXELS / 255, PIXELS])


def test_what_could_not_be_read_back_is_not_written(monkeypatch):
    PATH.write_bytes(b"an hour of play")
    monkeypatch.setattr(demo_layout, "MAX_RECORD_BYTES", 10)
    with pytest.raises(PlayfieldError, match="too large to read back"):
        write_demo(PATH, made_up())
    assert [path.read_bytes() for path in Path().iterdir()] == [b"an hour of play"]
