import json

import numpy as np
import pytest
import racing

from playfield.games.racer.track_file import read_outline
from playfield.games.racer.tracks import build_track, require_untangled
from playfield.spec.errors import PlayfieldError

SQUARE = np.array([(0, 0), (60, 0), (60, 60), (0, 60)])
POINTS = SQUARE.tolist()


def sharp(corners):
    """So many points along each side that the spline doesn't round the corners."""
    return np.linspace(corners, np.roll(corners, -1, axis=0), 20, endpoint=False, axis=1).reshape(-1, 2)


def read(folder, content):
    (path := folder / "track.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return read_outline(path)


@pytest.mark.parametrize(
    ("points", "keys"),
    [
        (SQUARE, {}),
        (SQUARE, {"closed": False}),
        (sharp(SQUARE), {}),
        (sharp(SQUARE), {"width": 3}),
        (sharp([(0, 0), (100, 0), (50, 80)]), {}),
        (SQUARE * 3, {"width": 50}),
        (SQUARE * 19, {}),
        ([(0, 0), (0, -20)], {"closed": False}),
    ],
    ids=["loop", "open", "sharp", "narrow", "acute", "wide", "longest", "shortest"],
)
def test_cars_start_on_a_users_track_and_can_finish_it(tmp_path, points, keys):
    batch = racing.start(8, track=racing.write_track(tmp_path, points, **keys))
    walls, cars = racing.segments_of(batch.world.levels.walls, 0), racing.positions(batch.buffers.states)
    assert racing.enclosed(cars, walls).all()
    assert racing.distances(cars, walls).min() > 0.5
    assert racing.play_scripted(batch)["finished"].all()


def test_a_track_far_from_the_origin_plays_as_it_would_there(tmp_path):
    near, far = (racing.start(4, track=racing.write_track(tmp_path, SQUARE + shift)) for shift in (0, 9e6))
    np.testing.assert_array_equal(near.buffers.observations, far.buffers.observations)


def test_a_path_object_names_a_track_file(tmp_path):
    racing.write_track(tmp_path, SQUARE, width=7)
    for track in (tmp_path / "track.json", [tmp_path / "track.json"]):
        assert racing.start(track=track).world.levels.shapes["width"].tolist() == [7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_a_loop_10_wide_by_default_and_repeated_points_are_dropped(tmp_path, encoding):
    text = json.dumps(
        {"name": "Côte", "remarks": "fast", "points": SQUARE[[0, 1, 1, 2, 3, 0]].tolist()}, ensure_ascii=False, indent=1
    )
    outline = read(tmp_path, text.replace("\n", "\r\n").encode(encoding))
    assert (outline.points.tolist(), outline.closed, outline.width) == (POINTS, True, 10)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: this isn't JSON. The file is empty"),
        (b"// mine\n{}", "line 1: this isn't JSON. Remove comments"),
        ({"points": POINTS, "loop": False}, "unknown key 'loop'"),
        ({"points": POINTS, "widht": "5"}, "Did you mean 'width'"),
        (b'{\n"points": [[0, 0],]}', "line 2: this isn't JSON.* comma"),
        (b"\x89PNG\r\n", "isn't JSON"),
        pytest.param(b"[" * 100_000, "isn't JSON", id="deep"),
        pytest.param(b" " * 2_000_001, "too large", id="huge"),
        (POINTS, r'must look like \{"points"'),
        ({}, "'points' is missing"),
        ({"points": POINTS, "widht": 5}, "Did you mean 'width'"),
        ({"points": POINTS, "width": 2}, "width must be at least 3"),
        ({"points": POINTS, "closed": "maybe"}, "closed must be"),
        ({"points": [*POINTS, [1, 2, 3]]}, r"item 5 of points must be a pair, \[x, z\]"),
        ({"points": [*POINTS, [1]]}, r"item 5 of points must be a pair, \[x, z\]"),
        ({"points": [*POINTS, [1, float("nan")]]}, "item 2 of item 5 of points must be a number"),
        ({"points": [*POINTS, [True, 1]]}, "item 1 of item 5 of points must be a number"),
        ({"points": [[0, 0], [50, 0], [0, 0]]}, 'a loop needs 3 different points.*"closed": false'),
        ({"points": (SQUARE / 60).tolist()}, "must be 20 to 5,000. Scale its points"),
        ({"points": (SQUARE * 60).tolist()}, "must be 20 to 5,000. Scale its points"),
        ({"points": (SQUARE / 9).tolist()}, "too small for its width"),
        ({"points": (SQUARE[[0, 2, 1, 3]] + 1000).tolist()}, r"runs into itself near \(10[23]\d, 10[23]\d\)"),
        ({"points": [*POINTS, [0, 0]], "closed": False}, r"runs into itself near \(0, 0\)"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    with pytest.raises(PlayfieldError, match=rf"track\.json.*{message}"):
        build_track(read(tmp_path, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PlayfieldError, match=r"Can't read the track .*absent\.json"):
        racing.start(track=str(tmp_path / "absent.json"))


def test_a_narrow_road_refuses_obstacles(tmp_path):
    with pytest.raises(PlayfieldError, match="at least 6 wide"):
        racing.start(track=racing.write_track(tmp_path, SQUARE, width=5), obstacles=1)


def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path):
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(json.dumps({"points": POINTS, "closed": True, "width": 10}).encode())
        content[random.integers(len(content))] = random.choice(list(b'0159e-.,[]{}" \x00\xff'))
        try:
            assert np.isfinite(build_track(read(tmp_path, bytes(content))).walls).all()
        except PlayfieldError:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize("size", [200, 20])
def test_a_scribble_is_refused_or_becomes_a_road_with_a_clear_middle(tmp_path, size):
    random, roads = np.random.default_rng(0), 0
    for _ in range(250):
        points, closed = random.uniform(0, size, (random.integers(3, 6), 2)).tolist(), random.random() < 0.5
        try:
            track = require_untangled(build_track(read(tmp_path, {"points": points, "closed": closed})))
        except PlayfieldError:
            continue
        roads += 1
        middle = track.stations[:, :2] if closed else track.stations[2:-2, :2]
        assert racing.enclosed(middle, track.walls).all(), (points, closed)
        assert racing.distances(middle, track.walls).min() > 0.5, (points, closed)
    assert roads >= 5
