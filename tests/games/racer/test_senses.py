import numpy as np
import pytest
import racing

ANGLES = np.radians(np.arange(-180, 181, 24))


def look(x, z, degrees, checkpoints, **parameters):
    """The frame of a car at rest on the straight, whose checkpoint i is at x = (i + 1) * 100 / 41."""
    batch = racing.start(track="straight", stack=1, checkpoint_reach=0.01, **parameters)
    racing.place(batch, x, z, degrees, checkpoints=checkpoints)
    racing.drive(batch)
    return batch.buffers.observations[0, 0]


def test_wall_rays_run_clockwise_from_behind():
    # The left wall is 2 away and the right 8: at 84 degrees from the heading that is 2.011 and 8.044.
    hits, distances = look(50, 3, 90, 20)[1:33].reshape(16, 2).T
    left, right = [4.917, 2.691, 2.103, 2.011, 2.309, 3.403, 9.619], [15, 13.610, 9.238, 8.044, 8.412, 10.765, 15]
    assert distances * 15 == pytest.approx([15, *left, *right, 15], abs=1e-3)
    assert hits.tolist() == [0, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("layout", "collected", "behind", "ahead"),
    [("default", 20, 0, 1), ("default", 19, 1, 1), ("default", 21, 0, 0), ("unity", 20, 0, 1), ("unity", 19, 1, 0)],
)
def test_checkpoint_rays_flag_any_new_one_or_in_unitys_layout_the_very_next(layout, collected, behind, ahead):
    rays = look(50, 0, 90, collected, layout=layout)[33:81].reshape(16, 3)  # midway between checkpoints 19 and 20
    assert rays[0] == pytest.approx([1, 50 / 41 / 15, behind], abs=1e-5)
    assert rays[8] == pytest.approx([1, 50 / 41 / np.cos(np.radians(12)) / 15, ahead], abs=1e-5)
    assert rays[4].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("layout", "degrees", "bearing"),
    [("default", 90, 0.8), ("default", 0, -0.6), ("unity", 90, 1), ("unity", 30, 0.5), ("unity", -90, -1)],
)
def test_the_bearing_is_to_the_next_checkpoint_or_in_unitys_layout_along_the_track(layout, degrees, bearing):
    assert look(2100 / 41 - 4, 3, degrees, 20, layout=layout)[0] == pytest.approx(bearing, abs=1e-5)


def expected_frame(car, tracks, unity, length):
    heading = np.array([np.sin(car["angle"]), np.cos(car["angle"])], np.float64)
    directions = np.column_stack([np.sin(car["angle"] + ANGLES), np.cos(car["angle"] + ANGLES)])
    here, lines = racing.positions(car), racing.segments_of(tracks.checkpoints, car["track"])
    solid = np.vstack([racing.segments_of(tracks.walls, car["track"]), racing.obstacle_sides(car["obstacles"][:8])])
    to_solid, to_lines = (racing.ray_distances(here, directions, each) / length for each in (solid, lines))
    if unity:  # each is a slab, 1.35 deep either way, that shows from outside only
        normals = (
            (lines[:, 2:] - lines[:, :2])[:, ::-1]
            * (1, -1)
            / np.linalg.norm(lines[:, 2:] - lines[:, :2], axis=1)[:, None]
        )
        offsets = ((here - lines[:, :2]) * normals).sum(axis=1, keepdims=True)
        to_lines = (
            racing.ray_distances(here, directions, lines + 1.35 * np.sign(offsets) * np.tile(normals, 2)) / length
        )
        to_lines[:, abs(offsets[:, 0]) < 1.35] = np.inf
    wall, line, ahead = to_solid.min(axis=1), to_lines.min(axis=1), to_lines.argmin(axis=1) - car["checkpoints"]
    if unity:
        left, right = lines[max(car["checkpoints"] - 1, 0)].view(complex)
        way = (right - left) * 1j
    else:
        way = lines[min(car["checkpoints"], 39)].view(complex).mean() - complex(*here)
    return [
        heading @ (way.real, way.imag) / abs(way),
        *np.column_stack([wall < 1, wall.clip(max=1)]).flat,
        *np.column_stack([line < 1, line.clip(max=1), (line < 1) & (ahead == 0 if unity else ahead >= 0)]).flat,
        *[0] * (12 * unity),
    ]


@pytest.mark.parametrize(("layout", "size", "length"), [("default", 81, 15), ("unity", 93, 15), ("default", 81, 40)])
def test_every_value_matches_brute_force_on_real_tracks_with_obstacles(layout, size, length):
    batch = racing.start(12, track=["train", "test", "random"], levels=3, obstacles=8, layout=layout, ray_length=length)
    seen, expected = [], []
    assert batch.buffers.observations.shape == (1, 12, 5 * size)
    for step in range(1200):
        if step % 40 == 0:
            seen.extend(batch.buffers.observations[0, :, -size:].copy())
            expected += [expected_frame(car, batch.world.levels, size == 93, length) for car in batch.buffers.states]
        batch.buffers.actions[:] = batch.scripted_actions()
        batch.step()
    wrong_frames = (abs(np.array(seen) - expected) > 1e-3).any(axis=1)
    assert wrong_frames.sum() <= 2  # of 360: in single precision, a ray that grazes a corner can go either way
