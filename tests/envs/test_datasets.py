"""Minari datasets as demonstrations, with Minari's own library as the oracle in both directions."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import h5py
import minari
import numpy as np
import pytest
from demonstrations import contents, made_up
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array
from minari.data_collector import EpisodeBuffer

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.envs.demonstrations import load_demos
from playfield.formats.demo_writing import write_demo

pytestmark = pytest.mark.filterwarnings("ignore:.*(is set to None|env_spec is None)")

SEEN = spaces.Dict(
    {
        "eye": spaces.Box(0, 255, (32, 40, 3), np.uint8),
        "arm": spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Box(-5, 5, (2,))]),
    }
)
DONE = spaces.Tuple([spaces.Box(0, 10, (2,)), spaces.Discrete(3, start=1)])
ENDINGS = [(True, False), (False, True), (True, True), (False, False)]
DATA = Path("store/toy/made-v0/data")


@pytest.fixture(autouse=True)
def _store(in_tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(in_tmp_path / "store"))


def samples(space, count):
    return concatenate(space, [space.sample() for _ in range(count)], create_empty_array(space, count))


def made_by_minari(seen=SEEN, **options):
    """An episode of three steps for each of the endings."""
    seen.seed(0), DONE.seed(0)
    buffers = [
        EpisodeBuffer(
            observations=samples(seen, 4),
            actions=samples(DONE, 3),
            rewards=[1.0, 2.0, 3.0 + number],
            terminations=[False, False, terminated],
            truncations=[False, False, truncated],
            infos={"action_mask": np.eye(4, 3, dtype=np.int8) ^ 1},
        )
        for number, (terminated, truncated) in enumerate(ENDINGS)
    ]
    return minari.create_dataset_from_buffers(
        "toy/made-v0", buffers, observation_space=seen, action_space=DONE, **options
    )


def edit_metadata(**changes):
    metadata = json.loads((DATA / "metadata.json").read_bytes()) | changes
    (DATA / "metadata.json").write_text(json.dumps({key: each for key, each in metadata.items() if each is not None}))


def demo(words):
    return main(["demo", *words.split()])


@pytest.mark.parametrize("jpeg", [True, False])
@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
def test_we_read_what_minari_reads(data_format, jpeg):
    dataset, ours = made_by_minari(data_format=data_format, jpeg_encoding=jpeg), load_demos("minari:toy/made-v0")
    assert [(each.kind, each.shape) for each in ours.spec.sensors] == [("image", (32, 40, 3)), ("vector", (5,))]
    for number, episode in enumerate(dataset):
        own, (choice, place) = ours.select([number]), episode.observations["arm"]
        np.testing.assert_array_equal(own.observations[0], episode.observations["eye"])
        np.testing.assert_array_equal(own.observations[1], np.hstack([np.eye(3)[choice + 1], place]))
        np.testing.assert_allclose(own.actions.continuous[:3], episode.actions[0] / 5 - 1, atol=1e-6)
        np.testing.assert_array_equal(own.actions.discrete[:3, 0], episode.actions[1] - 1)
        np.testing.assert_array_equal(own.masks, episode.infos["action_mask"])
        assert own.rewards.tolist() == [*episode.rewards, 0]
    assert (ours.terminal.nonzero()[0].tolist(), ours.truncated.nonzero()[0].tolist()) == ([2, 10], [6])
    assert ours.finished().tolist() == [True, True, True, False]


def test_trimming_a_dataset_keeps_its_spaces_and_values():
    whole = made_by_minari(jpeg_encoding=False)
    assert demo("trim store/toy/made-v0 -o minari:toy/best-v1 --min-reward 7") == 0
    best = minari.load_dataset("toy/best-v1")
    assert (best.observation_space, best.action_space, best.total_steps) == (SEEN, DONE, 9)
    assert sorted(minari.list_local_datasets()) == ["toy/best-v1", "toy/made-v0"]
    for kept, original in zip(best, list(whole)[1:], strict=True):
        np.testing.assert_equal(kept.observations, original.observations)
        np.testing.assert_allclose(np.column_stack(kept.actions), np.column_stack(original.actions), atol=1e-5)
        np.testing.assert_equal(kept.infos, original.infos)
    assert [(each.terminations[-1], each.truncations[-1]) for each in best] == [(0, 1), (1, 0), (0, 1)]


def test_a_demo_file_comes_back_whole_from_a_dataset():
    shown = made_up(rows=80)
    shown = shown.select(shown.finished().nonzero()[0])
    write_demo(Path("shown.demo"), shown)
    assert demo("convert shown.demo -o shown-v0") == demo("convert shown-v0 -o back.demo") == 0
    assert contents(load_demos("back.demo")) == contents(shown)


@pytest.mark.parametrize(
    ("env", "parameters", "endings"),
    [
        ("racer", {"timeout": 0.2}, (True, False)),
        ("hummingbird", {"layout": "unity", "episode_ticks": 20}, (False, True)),
        ("gym:Pendulum-v1", {"g": 3.0, "max_episode_steps": 5}, (False, True)),
    ],
)
def test_a_recording_opens_in_minari_with_its_environment(env, parameters, endings):
    info = playfield.record_demo("random", "minari:own-v0", env=env, episodes=3, parameters=parameters)
    playfield.record_demo("random", "own.demo", env=env, episodes=3, parameters=parameters)
    dataset, shown = minari.load_dataset("own-v0"), load_demos("own.demo")
    recovered = dataset.recover_environment()
    assert (dataset.observation_space, dataset.action_space) == (recovered.observation_space, recovered.action_space)
    assert parameters.items() <= (recovered.spec.kwargs | vars(recovered.spec)).items()
    assert (dataset.total_episodes, dataset.total_steps) == (3, info.steps)
    for number, episode in enumerate(dataset):
        np.testing.assert_array_equal(episode.observations, np.hstack(shown.select([number]).observations))
        assert all(action in dataset.action_space for action in episode.actions)
        assert (episode.terminations.sum(), episode.truncations.sum()) == endings
        assert (episode.terminations[-1], episode.truncations[-1]) == endings
    back = load_demos("minari:own-v0")
    assert (back.name, [each.shape for each in back.spec.sensors]) == (
        shown.name,
        [s.shape for s in shown.spec.sensors],
    )
    np.testing.assert_allclose(np.hstack(back.actions), np.hstack(shown.actions), atol=1e-6)


def test_converting_with_the_environment_gives_its_action_bounds():
    playfield.record_demo("random", "own.demo", env="gym:Pendulum-v1", episodes=1)
    assert demo("convert own.demo -o minari:own-v0 --env gym:Pendulum-v1") == 0
    dataset = minari.load_dataset("own-v0")
    assert dataset.action_space == spaces.Box(-2, 2, (1,))
    np.testing.assert_allclose(dataset[0].actions, 2 * load_demos("own.demo").actions.continuous[:-1])


def test_minaris_dataset_of_a_built_in_game_has_that_games_sensors():
    env = gymnasium.make("playfield/Hummingbird-v0", layout="unity")
    episode = EpisodeBuffer(
        observations=np.stack([env.reset(seed=0)[0], env.step(np.ones(5))[0]]),
        actions=np.ones((1, 5), np.float32),
        rewards=[0.0],
        terminations=[False],
        truncations=[True],
    )
    minari.create_dataset_from_buffers("bird-v0", [episode], env)
    ours = load_demos("minari:bird-v0")
    assert (ours.name, sum(each.size for each in ours.spec.sensors)) == ("Hummingbird", 46)
    assert len(ours.spec.sensors) > 1
    np.testing.assert_array_equal(np.hstack(ours.observations), episode.observations)


def test_text_is_left_out(caplog):
    seen = spaces.Dict({"mission": spaces.Text(5), "x": spaces.Box(0, 1, (2,))})
    episode = EpisodeBuffer(
        observations={"mission": ["go", "stop"], "x": np.eye(2, dtype=np.float32)},
        actions=np.array([1]),
        rewards=[1.0],
        terminations=[True],
        truncations=[False],
    )
    minari.create_dataset_from_buffers("words-v0", [episode], observation_space=seen, action_space=spaces.Discrete(2))
    playfield.trim_demo("minari:words-v0", "minari:words-v1")
    assert "Leaving out observation['mission']" in caplog.text
    assert minari.load_dataset("words-v1")[0].observations.tolist() == [[1, 0], [0, 1]]


def test_the_environment_that_a_dataset_names_is_never_imported(monkeypatch):
    Path("named.py").write_text("open('ran', 'w').close()", encoding="utf-8")
    monkeypatch.syspath_prepend(".")
    made_by_minari()
    edit_metadata(env_spec=gymnasium.envs.registration.EnvSpec("Named-v0", "named:Env").to_json())
    assert playfield.trim_demo("minari:toy/made-v0", "minari:copy-v0").behavior == "Named-v0"
    edit_metadata(action_space=None)
    with pytest.raises(PlayfieldError, match="would run the environment"):
        load_demos("minari:toy/made-v0")
    assert not Path("ran").exists()


def replaced(name, **array):
    def damage():
        with h5py.File(DATA / "main_data.hdf5", "a") as file:
            del file["episode_1"][name]
            if "link" in array:
                file["episode_1"][name] = array["link"]
            elif array:
                file["episode_1"].create_dataset(name, **array)

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (replaced("rewards", shape=(10**9,), dtype="f8", chunks=True), "limit of 20,000,000 records"),
        (replaced("rewards", shape=(10**6,), dtype="f8", chunks=True), "MiB of memory"),
        (replaced("observations/eye", shape=(4, 10**5, 10**5), dtype="u1", chunks=True), "should be numbers in"),
        (replaced("rewards", data=[1, np.nan, 3]), "in episode 1, rewards has a value that is not finite"),
        (replaced("actions/_index_1", data=[1, 2, 4]), "outside Discrete"),
        (replaced("observations/eye", data=np.zeros((4, 50), np.uint8)), "cannot identify image"),
        (replaced("truncations"), "truncations is missing"),
        (replaced("rewards", link=h5py.ExternalLink("other.hdf5", "rewards")), "link to somewhere else"),
        (replaced("rewards", shape=(3,), dtype="f8", external=[("other.bin", 0, 24)]), "kept in another file"),
        (lambda: (DATA / "main_data.hdf5").write_bytes(b"nonsense"), "Can't read"),
        (lambda: (DATA / "metadata.json").write_text("[]"), "damaged"),
        (lambda: edit_metadata(total_episodes=10**12), "episode_4 is missing"),
        (lambda: edit_metadata(data_format="pickle"), "its format is 'pickle'"),
        (lambda: edit_metadata(action_space='{"type": "MultiBinary", "n": 1000000000000}'), "over the limit"),
    ],
)
def test_a_damaged_dataset_is_explained(damage, message):
    made_by_minari()
    damage()
    with pytest.raises(PlayfieldError, match=message):
        load_demos("minari:toy/made-v0")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("info minari:toy/absent-v0", "minari download toy/absent-v0"),
        ("info minari:../made-v0", "not a Minari id"),
        ("trim minari:toy/made-v0 -o minari:toy/unversioned", "not a Minari id"),
        ("trim minari:toy/made-v0 -o minari:toy/made-v0", "already exists"),
        ("trim minari:toy/made-v0 -o notes-v1 --force", "is not a Minari dataset"),
        ("convert minari:toy/made-v0 -o new.demo --env gym:CartPole-v1", "doesn't fit"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(words, message, capsys):
    made_by_minari()
    Path("notes-v1").mkdir()
    Path("notes-v1/notes.txt").touch()
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    assert demo(words) == 1
    assert message in capsys.readouterr().err
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_a_forced_merge_may_replace_its_input_and_keeps_what_is_beside_it():
    made_by_minari()
    (notes := DATA.parent / "README.md").touch()
    assert demo("convert minari:toy/made-v0 -o made.demo") == 0
    assert demo("merge made.demo minari:toy/made-v0 -o minari:toy/made-v0 --force") == 0
    dataset = minari.load_dataset("toy/made-v0")
    assert (dataset.total_episodes, dataset.action_space, notes.exists()) == (8, DONE, True)


def test_without_minari_the_command_that_installs_it_is_named():
    made_by_minari()
    program = "import sys; sys.modules['minari'] = None; from playfield.cli.main import main\n"
    program += "main(['demo', 'info', 'minari:toy/made-v0']); main(['demo', 'merge', 'a.demo', '-o', 'new-v0'])"
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert errors.count('pip install "playfield[minari]"') == 2


@pytest.mark.slow
def test_a_dataset_guides_training(caplog):
    playfield.record_demo("random", "minari:own-v0", env="gym:Pendulum-v1", episodes=2)
    sections = {"behavioral_cloning": {"demo_path": "a.demo"}, "reward_signals": {"gail": {"demo_path": "a.demo"}}}
    Path("guided.yaml").write_text(json.dumps({"default_settings": sections}), encoding="utf-8")
    assert (
        main(["train", "guided.yaml", "--env", "gym:Pendulum-v1", "--demo", "minari:own-v0", "--max-steps", "500"]) == 0
    )
    assert "learns from minari:own-v0: 2 episodes, 400 steps" in caplog.text


@pytest.mark.slow
def test_the_documented_dataset_from_minaris_collector_clones_into_a_policy_that_plays(capsys):
    page = (Path(__file__).parents[2] / "docs/imitation.md").read_text(encoding="utf-8")
    exec(page.partition("## From a Minari dataset")[2].partition("```python\n")[2].partition("```")[0], {})
    assert main(["clone", "minari:pendulum/swing-v0", "--run-id", "swing", "--seed", "1"]) == 0
    capsys.readouterr()
    assert main(["eval", "results/swing", "--env", "gym:Pendulum-v1", "--json"]) == 0
    (score,) = json.loads(capsys.readouterr().out)["behaviors"].values()
    assert score["reward_mean"] > -300  # random play earns about -1,200
