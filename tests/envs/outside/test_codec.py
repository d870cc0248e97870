import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector.utils import batch_space, iterate

from playfield.envs.outside.actions import ActionCodec
from playfield.envs.outside.observations import ObservationCodec
from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions


def pixels(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def sampled(space, count=5):
    batch = batch_space(space, count)
    batch.seed(0)
    values = batch.sample()
    return values, list(iterate(batch, values))


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (pixels(7, 7, 3), lambda image: image),
        (pixels(3, 24, 32), lambda image: np.dstack(list(image))),
        (pixels(24, 32), lambda image: image[..., None]),
        (pixels(4, 24, 32), lambda frames: np.dstack(list(frames))),
        (pixels(2, 24, 32, 3), lambda frames: np.dstack(list(frames))),
        (pixels(2, 3, 24, 32), lambda frames: np.dstack([*frames[0], *frames[1]])),
        (spaces.Box(0, 1, (24, 32, 3)), lambda image: image),
    ],
)
def test_images_become_channels_last_with_the_oldest_frame_first(space, expected):
    codec, (batch, singles) = ObservationCodec(space), sampled(space)
    (sensor,), (images,) = codec.sensors, codec.encode(batch)
    assert (sensor.kind, images.dtype) == ("image", space.dtype)
    np.testing.assert_array_equal(images, [expected(each) for each in singles])
    np.testing.assert_array_equal(codec.encode_one(singles[0])[0], images[:1])
    np.testing.assert_array_equal(codec.decode([images]), batch)


@pytest.mark.parametrize(
    "space",
    [
        pixels(128),
        pixels(4, 128),
        spaces.Box(0, 2, (30, 30), np.uint8),
        spaces.Box(-5, 5, (), np.float64),
        spaces.Box(-5, 5, (2, 3, 2, 2, 2), np.int16),
        spaces.Box(0, 1, (3,), np.bool_),
        spaces.MultiBinary([2, 3]),
        spaces.Dict(grid=pixels(7, 7, 3), turn=spaces.Discrete(4, start=-2)),
        spaces.Tuple([spaces.MultiDiscrete([2, 3], start=[1, 5]), spaces.Dict(z=spaces.Box(0, 1, (2,)))]),
    ],
)
def test_anything_else_is_the_vector_that_gymnasium_flattens_it_to(space):
    codec, (batch, singles) = ObservationCodec(space), sampled(space)
    (vectors,) = codec.encode(batch)
    np.testing.assert_array_equal(vectors, np.float32([spaces.flatten(space, each) for each in singles]))
    np.testing.assert_array_equal(codec.encode_one(singles[0])[0], vectors[:1])
    assert data_equivalence(codec.decode([vectors]), batch)


def test_nested_images_stand_beside_the_vector():
    space = spaces.Dict(a=spaces.Box(0, 1, (2,)), eyes=spaces.Tuple([pixels(20, 20), pixels(3, 20, 24)]))
    codec, (batch, _) = ObservationCodec(space), sampled(space)
    shapes = {"eyes.0": (20, 20, 1), "eyes.1": (20, 24, 3), "observation": (2,)}
    assert {sensor.name: sensor.shape for sensor in codec.sensors} == shapes
    assert data_equivalence(codec.decode(codec.encode(batch)), batch)


@pytest.mark.parametrize(
    ("space", "ours", "theirs"),
    [
        (spaces.Box(-np.inf, np.inf, (3,)), [-1, 0, 5], [-10, 0, 10]),
        (spaces.Box(2, np.inf, (2,)), [-1, 1], [2, 12]),
        (spaces.Box(-np.inf, 2, (2,)), [-1, 1], [-8, 2]),
        (spaces.Box(np.finfo(np.float32).min, np.finfo(np.float32).max, (1,)), [1], [10]),
        (spaces.Box(0, 1000, (2,), np.int32), [0.0013, 1], [501, 1000]),
        (spaces.Box(1, 3, ()), [0.5], 2.5),
    ],
)
def test_continuous_actions_reach_these_values(space, ours, theirs):
    (action,) = ActionCodec(space).decode_each(Actions(np.float32([ours]), np.zeros((1, 0), np.int64)))
    assert space.contains(action)
    np.testing.assert_allclose(action, theirs, atol=1e-5)


HYBRID = spaces.Dict(
    aim=spaces.Box(np.float32([-np.inf, 0, -3]), np.float32([np.inf, np.inf, 5])),
    keys=spaces.MultiBinary(2),
    rest=spaces.Tuple([spaces.Discrete(3, start=7), spaces.Box(-1, 2, (1,), np.int8)]),
)


def test_hybrid_actions_go_there_and_back():
    codec, (batch, singles) = ActionCodec(HYBRID), sampled(HYBRID)
    assert codec.spec == ActionSpec(3, (2, 2, 3, 4))
    actions = codec.encode(batch)
    assert actions.discrete[0].tolist() == [
        *singles[0]["keys"],
        singles[0]["rest"][0] - 7,
        singles[0]["rest"][1][0] + 1,
    ]
    assert data_equivalence(codec.decode(actions), batch)
    assert all(map(HYBRID.contains, codec.decode_each(actions)))


def test_a_mask_is_nested_as_its_space_and_may_leave_parts_out():
    codec = ActionCodec(HYBRID)
    row = codec.allowed({"keys": np.int8([1, 2]), "rest": (np.int8([0, 1, 0]), None)})
    assert row.tolist() == [0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1]
    with pytest.raises(PlayfieldError, match="action_mask of 10 values for 11 choices"):
        codec.allowed({"rest": (np.int8([0, 1]), None)})
