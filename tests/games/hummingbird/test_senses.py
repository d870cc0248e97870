import flying
import numpy as np
import playing
import pytest
from flying import bare, birds_of, flowers_of, fly, norm, place

from playfield.games.hummingbird.island import CEILING, CROWN, TRUNK_RADIUS

OTHER, BOUNDARY, NOTHING = np.eye(3).tolist()
# ML-Agents' angles, in its order: 90 is forward, and 0 is to the right.
FAN = [(np.cos(angle), 0, np.sin(angle)) for angle in np.radians([90, 70, 110, 50, 130, 30, 150])]
RAYS = np.array([(0, -1, 0), *FAN, (0, 1, 0)])


def look(batch):
    """What the first bird observes, once it has been placed."""
    fly(batch)
    return batch.buffers.observations[0, 0]


@pytest.mark.parametrize("layout", ["default", "unity"])
@pytest.mark.parametrize(
    ("euler_x", "euler_y", "quaternion"),
    [
        (0, 0, (0, 0, 0, 1)),
        (0, 90, (0, 0.7071, 0, 0.7071)),
        (30, 0, (0.2588, 0, 0, 0.9659)),
        (30, 90, (0.1830, 0.6830, -0.1830, 0.6830)),
        (-60, -60, (-0.4330, -0.4330, -0.25, 0.75)),
    ],
)
def test_the_rotation_is_unitys_quaternion_for_the_euler_angles(layout, euler_x, euler_y, quaternion):
    batch = bare(layout=layout)
    place(batch, flying.OPEN_AIR, yaw=euler_y, pitch=-euler_x)
    assert look(batch)[-10:-6] == pytest.approx(quaternion, abs=1e-4)


def test_the_other_six_values_describe_the_target_from_the_beaks_tip():
    batch = bare()
    place(batch, np.array([1 - 2, 2 + 3, -6]) - 0.04 * np.array([0.75**0.5, 0, 0.5]), yaw=60)
    assert look(batch)[4:] == pytest.approx([2 / 7, -3 / 7, 6 / 7, 6 / 7, 0.5, 7 / 20], abs=1e-5)


@pytest.mark.parametrize("match", [False, True])
def test_in_flight_each_bird_observes_its_own_rotation_and_target(match):
    batch, random = flying.start(100, match=match, countdown=0, diameter=30), np.random.default_rng(0)
    actions = random.uniform(-1, 1, batch.buffers.actions.shape)
    for _ in range(40):
        playing.play(batch, actions)
    birds, seen = birds_of(batch), batch.buffers.observations.swapaxes(0, 1)
    axis, w, rotations = seen[..., :3], seen[..., 3:4], flying.axes(birds)
    for column, v in enumerate(np.eye(3)):
        rotated = v + 2 * np.cross(axis, np.cross(axis, v) + w * v)
        np.testing.assert_allclose(rotated, rotations[..., column], atol=1e-5)
    targets, beaks = np.take_along_axis(flowers_of(batch), birds["target"], axis=1), rotations[..., 2]
    ways = targets["centre"] - birds["position"] - 0.04 * beaks
    units = ways / norm(ways)[..., None]
    rest = [-(units * targets["axis"]).sum(axis=2), -(beaks * targets["axis"]).sum(axis=2), norm(ways) / 30]
    np.testing.assert_allclose(seen[..., 4:], np.dstack([units, *rest]), atol=1e-4)


def test_unitys_layout_has_three_ray_sensors_before_the_values_and_only_those_stack():
    def shapes(**parameters):
        return [sensor.shape for sensor in flying.start(**parameters).behaviors["Hummingbird"].sensors]

    assert shapes() == [(10,)]
    assert shapes(layout="unity") == [(4,), (28,), (4,), (10,)]
    assert shapes(layout="unity", stack=3) == [(4,), (28,), (4,), (30,)]


def test_each_ray_gives_its_tag_then_whether_it_missed_then_its_distance():
    batch = bare(layout="unity", ray_length=8)
    batch.buffers.states["balls"][0, 1] = (1, 2, -5) + 3 * RAYS[2], 0.5  # 20 degrees to the right
    place(batch, (1, 2, -5))
    expected = [
        [*BOUNDARY, 2 / 8],
        [*OTHER, 5.02 / 8],
        [*OTHER, 2.5 / 8],
        *[[*NOTHING, 1]] * 5,
        [*BOUNDARY, (CEILING - 2) / 8],
    ]
    np.testing.assert_allclose(look(batch)[:36].reshape(9, 4), expected, atol=1e-5)
    flowers_of(batch)["nectar"] = 0
    assert look(batch)[4:8].tolist() == [*NOTHING, 1]


def roots(origins, directions, radius):
    """How far along each ray it comes within `radius` of zero, and how far it leaves again. NaN if it doesn't."""
    a, b, c = norm(directions) ** 2, (origins * directions).sum(axis=-1), norm(origins) ** 2 - radius**2
    return [(-b + sign * np.sqrt(b * b - a * c)) / a for sign in (-1, 1)]


@np.errstate(invalid="ignore", divide="ignore")
def cast_at_everything(batch, player):
    """[instances, rays, 4], and the kind of thing that each ray met: boundary, ball, trunk, petals or bird."""
    rules, birds, balls = batch.game.parameters, birds_of(batch), batch.buffers.states["balls"][:, None]
    positions = birds["position"].astype(np.float64)[:, None]
    origins, ways = positions[:, :, player, None], (RAYS @ flying.axes(birds[:, player]).swapaxes(1, 2))[:, :, None]
    to_wall = roots(origins[..., ::2], ways[..., ::2], rules.diameter / 2)[1]
    to_boundary = np.dstack([to_wall, ((0, CEILING) - origins[..., 1]) / ways[..., 1]])
    to_balls = roots(origins - balls["centre"], ways, balls["radius"])[0]
    from_crown = origins - balls["centre"][:, :, CROWN, None]
    to_trunk = roots(from_crown[..., ::2], ways[..., ::2], TRUNK_RADIUS)[0]
    to_trunk[from_crown[..., 1] + to_trunk * ways[..., 1] > 0] = np.inf
    centres, normals = (each[:, None] for each in flying.petals_of(batch))
    to_petals = ((centres - origins) * normals).sum(axis=-1) / (ways * normals).sum(axis=-1)
    misses = norm(origins + to_petals[..., None] * ways - centres) > rules.petal_radius
    to_petals[misses | (flowers_of(batch)["nectar"][:, None] == 0)] = np.inf
    to_birds = roots(origins - positions, ways, rules.bird_radius)[0]  # its own body begins behind the ray

    kinds = to_boundary, to_balls, to_trunk, to_petals, to_birds
    shares = np.array([np.where(each > 0, each, np.inf).min(axis=2) for each in kinds]) / rules.ray_length
    kind, share = shares.argmin(axis=0), shares.min(axis=0)
    hit = share <= 1
    return np.dstack([hit & (kind > 0), hit & (kind == 0), ~hit, np.minimum(share, 1)]), kind[hit]


@pytest.mark.parametrize(
    "parameters", [{}, {"match": True, "countdown": 0}, {"petal_radius": 0.1, "petal_setback": 0.05, "ray_length": 5}]
)
def test_the_rays_match_a_cast_at_everything_on_the_island(parameters):
    batch, random = flying.start(300, layout="unity", **parameters), np.random.default_rng(0)
    flowers, players = flowers_of(batch), len(batch.game.players)
    flowers["nectar"] *= random.random(flowers.shape) < 0.7
    place(batch, random.uniform((-7, 0.1, -7), (7, 7.9, 7), (300, 3)), *random.uniform(-1, 1, (2, 300)) * [[180], [80]])
    birds_of(batch)["position"][100:200, 0] = flowers["centre"][100:200, 0] + random.normal(0, 0.1, (100, 3))
    birds_of(batch)["position"][200:, 0, 1], birds_of(batch)["pitch"][200:] = 1.65, 0  # level with the flowers
    if players > 1:
        place(batch, birds_of(batch)["position"][:, 0] + random.normal(0, 0.15, (300, 3)), player=1)
    fly(batch)
    is_clear, met = flying.clearance(batch) > -1e-4, []
    for player in range(players):
        expected, kinds = cast_at_everything(batch, player)
        errors = abs(batch.buffers.observations[player, :, :36].reshape(-1, 9, 4) - expected)[is_clear[:, player]]
        assert (errors.max(axis=2) > 1e-4).sum() <= 1  # a ray that grazes something may round either way
        met += kinds.tolist()
    assert is_clear.mean() > 0.9
    assert np.bincount(met, minlength=3 + players).min() > 10


def test_observations_keep_within_their_bounds_at_the_parameters_limits():
    random = np.random.default_rng(0)
    for parameters in flying.extremes(24):
        batch = flying.start(16, **parameters | {"layout": "unity", "stack": 1, "episode_ticks": 5000})
        sensors = batch.behaviors["Hummingbird"].sensors
        low, high = np.repeat([(each.low, each.high) for each in sensors], [each.size for each in sensors], axis=0).T
        # Half of them are as far as can be from a flower: under the ceiling, on the far side, facing away.
        birds, centres = birds_of(batch)[:8, 0], flowers_of(batch)["centre"][:8]
        birds["target"] = norm(centres[..., ::2]).argmax(axis=1)
        away = -centres[np.arange(8), birds["target"], ::2]
        birds["position"][:, ::2] = (
            away / norm(away)[:, None] * (parameters["diameter"] / 2 - parameters["bird_radius"])
        )
        birds["position"][:, 1], birds["yaw"] = CEILING - parameters["bird_radius"], np.arctan2(*away.T)
        for actions in 0, *random.choice([-1, 1], (4, 16, 5)):
            playing.play(batch, actions)
            assert ((low <= batch.buffers.observations) & (batch.buffers.observations <= high)).all(), parameters
