import gc
import pickle
import weakref

import numpy as np
import pytest
import safetensors.numpy
import torch

from playfield.config.schema import NetworkSettings
from playfield.formats.archive import CHECKPOINT, MODEL, Format, load_archive, save_archive
from playfield.formats.files import replacing
from playfield.formats.models import Model, Origin, load_model, save_model
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

SEEN = [np.random.default_rng(0).normal(50, 10, (20, 3)).astype(np.float32)]


@pytest.fixture
def model():
    spec = BehaviorSpec((Sensor("eyes", (3,)),), ActionSpec(1, (2, 3)))
    policy = Policy(PolicyDesign(spec, NetworkSettings(normalize=True, hidden_units=8, activation="tanh")), seed=3)
    policy.update_normalizers(SEEN)
    return Model(policy, Origin("Näme?team=0", 12, "gym:X-v0", {"a": [1]}, {}))


@pytest.fixture
def path(model, tmp_path):
    save_model(tmp_path / "model.safetensors", model)
    return tmp_path / "model.safetensors"


def test_a_saved_policy_is_whole_with_its_normalizer(model, path):
    policy, origin = load_model(path)
    assert (origin, policy.design) == (model.origin, model.policy.design)
    assert policy.prepare(SEEN)[0].abs().max() < 3
    torch.testing.assert_close(policy(policy.prepare(SEEN)), model.policy(model.policy.prepare(SEEN)), atol=0, rtol=0)


def test_broken_weights_are_not_saved_over_good_ones(model, path):
    good = path.read_bytes()
    model.policy.actor.output.bias.data[0] = torch.nan
    with pytest.raises(PlayfieldError, match=r"actor\.output\.bias isn't finite"):
        save_model(path, model)
    assert path.read_bytes() == good


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    good = path.read_bytes()

    def fill_the_disk():
        with replacing(path) as temporary:
            temporary.write_bytes(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(PlayfieldError, match=r"Can't write .*No space left"):
        fill_the_disk()
    assert [file.read_bytes() for file in path.parent.iterdir()] == [good]


def test_other_files_are_told_apart(path):
    with pytest.raises(PlayfieldError, match="holds a model, not a checkpoint"):
        load_archive(path, CHECKPOINT)
    save_archive(path, Format("model", MODEL.version + 1), {})
    with pytest.raises(PlayfieldError, match="newer Playfield"):
        load_model(path)
    safetensors.numpy.save_file({"x": np.zeros(1)}, path)
    with pytest.raises(PlayfieldError, match="Playfield didn't write it"):
        load_model(path)


def test_a_pickle_is_refused_unopened(path):
    class Trap:
        def __reduce__(self):
            return open, (str(path.with_name("sprung")), "w")

    path.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(PlayfieldError, match="isn't a Playfield model"):
        load_model(path)
    assert not path.with_name("sprung").exists()


def test_a_small_file_cannot_ask_for_a_huge_network(path):
    content = load_archive(path, MODEL)
    content["design"]["network"] |= {"hidden_units": 65536, "num_layers": 256}
    save_archive(path, MODEL, content)
    with pytest.raises(PlayfieldError, match="fewer weights"):
        load_model(path)


def test_a_damaged_file_loads_or_gets_a_clear_error(path):
    good, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(300):
        damaged = bytearray(good[: random.integers(len(good))] if random.random() < 0.2 else good)
        if damaged:
            damaged[random.integers(len(damaged))] = random.choice(list(b'0159-"x{\xff'))
        path.write_bytes(damaged)
        try:
            load_model(path)
        except PlayfieldError:
            refused += 1
    assert refused > 150


def test_saving_keeps_no_array_alive_for_the_garbage_collector(tmp_path):
    array = np.zeros(3)
    alive = weakref.ref(array)
    gc.disable()
    try:
        save_archive(tmp_path / "saved.safetensors", CHECKPOINT, {"nested": {"array": array}})
        del array
        assert alive() is None
    finally:
        gc.enable()


def image(*shape, **changes):
    return {"name": "eye", "shape": shape, "kind": "image", **changes}


@pytest.mark.parametrize(
    ("spec", "network"),
    [
        ({}, {"hidden_layers": [65536] * 256}),
        ({"sensors": [image(8, 8, 3)]}, {"convolutions": [[4096, 1, 1]] * 32}),
        ({"sensors": [image(8, 8, 3)]}, {"convolutions": [], "autoencoder": {"latents": 65536}}),
        ({"sensors": [image(40, 40)]}, {}),
        ({"sensors": [image(8, 8, -(10**6)), {"name": "wide", "shape": [10**6]}]}, {"convolutions": []}),
        ({"sensors": [{"name": "eyes", "shape": [3], "stack": 0}]}, {}),
        ({"sensors": [{"name": "eyes", "shape": [3]}, image(10**5, 10**5, 3)]}, {"sensors": ["eyes"]}),
        ({"sensors": [], "actions": {"continuous": 10**12}}, {"hidden_layers": []}),
        ({"actions": {"continuous": 10**12, "branches": [-(10**12)]}}, {}),
    ],
)
def test_an_absurd_design_is_refused_before_it_is_built(path, spec, network, monkeypatch):
    content = load_archive(path, MODEL)
    content["design"]["spec"] |= spec
    content["design"]["network"] |= network
    save_archive(path, MODEL, content)
    monkeypatch.setattr("playfield.formats.models.Policy", lambda _: pytest.fail("It was built."))
    with pytest.raises(PlayfieldError, match="is damaged"):
        load_model(path)


@pytest.mark.parametrize("sensing", [{"stack": 10**9}, {"size": [10**6, 10**6]}, {"frame_skip": 0}, "grey"])
def test_an_absurd_sensing_is_refused(path, sensing):
    content = load_archive(path, MODEL)
    content["origin"]["sensing"] = sensing
    save_archive(path, MODEL, content)
    with pytest.raises(PlayfieldError, match="is damaged"):
        load_model(path)
