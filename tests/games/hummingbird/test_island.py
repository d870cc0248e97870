import flying
import numpy as np
import playing
import pytest
from flying import birds_of, flowers_of, norm

from playfield import PlayfieldError


def pitches(vectors):
    return np.degrees(np.arcsin(vectors[..., 1]))


def test_an_island_has_120_plants_of_3_full_flowers_in_32_clusters():
    batch = flying.start(200)
    flowers, clusters = flowers_of(batch), batch.buffers.states["clusters"]["centre"]
    assert (flowers.shape, clusters.shape) == ((200, 360), (200, 32, 3))
    assert (flowers["nectar"] == 1).all()
    assert (norm(clusters[..., ::2]).min(), norm(clusters[..., ::2]).max()) == pytest.approx((1, 8.7), abs=0.05)
    assert 1.4 <= flowers["centre"][..., 1].min() < flowers["centre"][..., 1].max() <= 1.9


@pytest.mark.parametrize("tilt", [0, 5])
def test_flowers_are_pitched_50_50_and_minus_24_degrees_on_plants_turned_freely(tilt):
    batch = flying.start(20, plant_tilt=tilt)
    axes = flowers_of(batch)["axis"].reshape(-1, 3, 3)
    np.testing.assert_allclose(norm(axes), 1, atol=1e-6)
    assert abs(pitches(axes) - (50, 50, -24)).max() == pytest.approx(tilt, abs=0.1)
    playing.assert_even(np.arctan2(axes[:, 0, 0], axes[:, 0, 2]), -np.pi, np.pi)


def test_a_level_fixes_the_island_and_each_episode_turns_its_plants():
    batch = flying.start(levels=1, first_level=7, episode_ticks=5)
    first = batch.buffers.states[0].copy()
    batch.step()
    elsewhere, next_level = flying.start(3, seed=9, levels=1, first_level=7), flying.start(levels=1, first_level=8)
    for again in batch.buffers.states[0], elsewhere.buffers.states[2]:
        assert (again["balls"] == first["balls"]).all()
        assert (again["plants"]["foot"] == first["plants"]["foot"]).all()
        assert (again["flowers"]["axis"] != first["flowers"]["axis"]).any(axis=1).all()
    assert (next_level.buffers.states[0]["balls"] != first["balls"]).all()
    assert (next_level.buffers.states[0]["plants"]["foot"] != first["plants"]["foot"]).any(axis=1).all()


def test_a_bird_can_get_at_every_flower():
    batch = flying.start(200)
    centres = flowers_of(batch)["centre"]
    assert flying.room(batch, centres).min() > 0.2
    for island in centres:
        squares = norm(island) ** 2
        apart = squares[:, None] + squares - 2 * island @ island.T + np.eye(len(island))
        assert apart.min() > (2 * 0.05 + 2 * 0.04) ** 2  # two discs with a bird between them


def test_scenery_stands_apart_and_inside_the_boundary():
    balls = flying.start(200).buffers.states["balls"]
    apart = norm(balls["centre"][:, :, None] - balls["centre"][:, None]) + 100 * np.eye(balls.shape[1])
    assert (apart > balls["radius"][:, :, None] + balls["radius"][:, None]).all()
    assert (norm(balls["centre"][..., ::2]) + balls["radius"] < 10).all()


def test_half_the_birds_start_just_before_a_flower_and_the_rest_anywhere():
    batch = flying.start(1500)
    birds, flowers = birds_of(batch), flowers_of(batch)
    ways = flowers["centre"] - birds["position"]
    faces = (norm(flowers["axis"] + birds["forward"]) < 1e-4) & (norm(np.cross(ways, birds["forward"])) < 1e-4)
    assert faces.any(axis=1).mean() == pytest.approx(0.5, abs=0.04)
    playing.assert_even((ways * birds["forward"]).sum(axis=2)[faces], 0.1, 0.2)
    playing.assert_even(np.nonzero(faces)[1], 0, 359)

    others = birds[~faces.any(axis=1), 0]
    playing.assert_even(others["position"][:, 1], 1.2, 2.5)
    playing.assert_even(norm(others["position"][:, ::2]), 2, 7)
    playing.assert_even(pitches(others["forward"]), -60, 60)
    for field in "position", "forward":
        playing.assert_even(np.arctan2(others[field][:, 0], others[field][:, 2]), -np.pi, np.pi)
    assert not birds["velocity"].any()
    assert flying.clearance(batch).min() > -1e-4


@pytest.mark.parametrize("match", [False, True])
def test_at_the_parameters_limits_an_episode_still_starts_with_nothing_inside_anything(match):
    for parameters in flying.extremes(40):
        batch = flying.start(12, match=match, **parameters)
        assert flying.clearance(batch).min() > -1e-4, parameters
        assert flying.room(batch, flying.petals_of(batch)[0]).min() > parameters["petal_radius"], parameters


def test_more_plants_than_the_clusters_hold_are_refused():
    with pytest.raises(PlayfieldError, match="at most 8 with 2 clusters"):
        flying.start(clusters=2, plants=9)
