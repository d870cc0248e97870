import math

import numpy as np
import pytest

from playfield.formats.events import EventWriter, read_scalars


def write_three_steps(folder):
    events = EventWriter(folder, 0)
    for step in (10, 20, 30):
        events.scalars(step, {"reward": step / 10})
    (path,) = folder.iterdir()
    return path


def test_only_finite_scalars_are_read(tmp_path):
    events = EventWriter(tmp_path, 0)
    events.text(0, "settings", "words")
    events.histogram(10, "spread", np.arange(3.0))
    events.scalars(10, {"reward": 0.0, "loss": math.nan})
    events.scalars(20, {"reward": -1.5, "loss": math.inf})
    assert read_scalars(tmp_path) == {"reward": {10: 0.0, 20: -1.5}}
    assert read_scalars(tmp_path / "nothing") == {}


def test_a_resumed_run_forgets_what_was_logged_after_its_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    killed = EventWriter(tmp_path, 0)
    for step in (10, 20, 30, 40):
        killed.scalars(step, {"reward": 1.0})
    killed.scalars(40, {"late": 1.0})
    monkeypatch.setattr("time.time", lambda: 1001.0)
    EventWriter(tmp_path, 20).scalars(30, {"reward": 2.0})
    assert read_scalars(tmp_path) == {"reward": {10: 1.0, 20: 1.0, 30: 2.0}}


def test_a_file_cut_anywhere_gives_its_whole_records_without_a_warning(tmp_path, caplog):
    path = write_three_steps(tmp_path)
    content, lengths = path.read_bytes(), []
    for size in range(len(content) + 1):
        path.write_bytes(content[:size])
        lengths.append(len(read_scalars(tmp_path).get("reward", {})))
    assert lengths == sorted(lengths)
    assert lengths[-2:] == [2, 3]
    assert not caplog.records


def test_a_changed_byte_never_becomes_a_wrong_value(tmp_path, caplog):
    path = write_three_steps(tmp_path)
    content = path.read_bytes()
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x40]) + content[place + 1 :])
        assert read_scalars(tmp_path).get("reward", {}).items() <= {10: 1.0, 20: 2.0}.items()
    assert caplog.text.count("its curves stop early") == len(content)


@pytest.mark.parametrize("spoil", [lambda path: path.mkdir(), lambda path: path.write_bytes(b"not events" * 9)])
def test_an_unreadable_file_does_not_hide_later_ones(tmp_path, caplog, spoil):
    write_three_steps(tmp_path)
    spoil(tmp_path / "events.out.tfevents.0")
    assert read_scalars(tmp_path) == {"reward": {10: 1.0, 20: 2.0, 30: 3.0}}
    assert "events.out.tfevents.0" in caplog.text
