import io
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from playfield.formats.video import check_video_path, small_mp4, write_video
from playfield.spec.errors import PlayfieldError

SUFFIXES = [".mp4", ".gif", ".webp"]


def colour(number):
    return 20 + 4 * number, 200 - 3 * number, 90


def frames(count, width=64, height=48):
    return (np.full((height, width, 3), colour(number), np.uint8) for number in range(count))


def test_an_mp4_keeps_every_frame_its_colours_and_its_duration(tmp_path):
    write_video(tmp_path / "new" / "run.MP4", frames(50), 50)
    with av.open(tmp_path / "new" / "run.MP4") as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, container.duration) == (
            "h264",
            "yuv420p",
            av.time_base,
        )
        decoded = [frame.to_ndarray(format="rgb24").mean(axis=(0, 1)) for frame in container.decode(stream)]
    np.testing.assert_allclose(decoded, [colour(number) for number in range(50)], atol=6)


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
@pytest.mark.parametrize(("fps", "stride"), [(50, 2), (10, 1), (50 / 3, 1)])
def test_an_animation_loops_at_real_speed(tmp_path, suffix, fps, stride):
    write_video(tmp_path / f"run{suffix}", frames(50), fps)
    with Image.open(tmp_path / f"run{suffix}") as image:
        assert image.info["loop"] == 0
        shown = [
            (frame.convert("RGB").getpixel((9, 9)), frame.info["duration"]) for frame in ImageSequence.Iterator(image)
        ]
    colours, durations = zip(*shown, strict=True)
    assert sum(durations) == pytest.approx(50_000 / fps, abs=10)
    expected = [colour(number) for number in range(0, 50, stride)]
    np.testing.assert_allclose(colours, expected, atol=0 if suffix == ".gif" else 8)


@pytest.mark.parametrize(("suffix", "size"), [(".mp4", (34, 18)), (".gif", (33, 17)), (".webp", (33, 17))])
def test_a_single_frame_of_an_odd_size(tmp_path, suffix, size):
    write_video(tmp_path / f"odd{suffix}", [next(frames(1, 17, 33)).transpose(1, 0, 2)], 25)
    with av.open(tmp_path / f"odd{suffix}") as container:
        assert [(frame.width, frame.height) for frame in container.decode(video=0)] == [size]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, suffix):
    def interrupted():
        yield from frames(30)
        raise KeyboardInterrupt

    path = tmp_path / f"run{suffix}"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_video(path, interrupted(), 25)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


@pytest.mark.parametrize(
    ("pictures", "fps", "message"),
    [
        ([], 25, "no frames"),
        ([*frames(2), *frames(1, 32, 32)], 25, "one size"),
        ([np.zeros((8, 8, 3))], 25, "must be uint8"),
        ([np.zeros((8, 8), np.uint8)], 25, "must be uint8"),
        (list(frames(1, 20_000, 2)), 25, "Can't encode"),
        (list(frames(1)), 0, "frames a second"),
        (list(frames(1)), float("nan"), "frames a second"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(tmp_path, pictures, fps, message):
    with pytest.raises(PlayfieldError, match=message):
        write_video(tmp_path / "run.mp4", pictures, fps)
    assert not list(tmp_path.iterdir())


def test_a_name_is_not_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(Path("-é %03d.gif"), frames(3), 25)
    assert [path.name for path in tmp_path.iterdir()] == ["-é %03d.gif"]


def test_a_path_is_checked_without_making_anything(tmp_path):
    check_video_path(tmp_path / "new" / "run.mp4")
    assert not list(tmp_path.iterdir())
    (tmp_path / "folder.mp4").mkdir()
    (tmp_path / "file").touch()
    for name, message in [
        ("run.avi", r"\.mp4, \.gif, \.webp"),
        ("folder.mp4", "it is a folder"),
        ("file/run.mp4", "Can't write"),
    ]:
        with pytest.raises(PlayfieldError, match=message):
            check_video_path(tmp_path / name)


def test_a_small_mp4_keeps_to_its_size_even_for_noise():
    noise = np.random.default_rng(0).integers(0, 256, (50, 96, 128, 3), np.uint8)
    content = small_mp4(noise, 25, bytes_per_second=10_000)
    assert len(content) < (2 + 1) * 10_000 + 3000  # the last is the container
    with av.open(io.BytesIO(content)) as container:
        assert len(list(container.decode(video=0))) == 50
