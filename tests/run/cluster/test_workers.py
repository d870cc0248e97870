"""`train --workers` on real Rays: a cluster of two nodes, and the one that a run starts for itself."""

import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from clusters import family, is_loopback, sockets_of
from own_games import write

import playfield
from playfield.cli.main import main
from playfield.formats.events import read_scalars
from playfield.run.cluster import connecting

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_tmp_path")]

GAME = """
import os
from pathlib import Path

from sides import SIDES

from playfield import kit


class Pick(kit.Game):
    class Parameters(kit.GameParameters):
        prize: float = 1
        needs: str = "notes.txt"
        fails_in_workers: bool = False

    fields = [("side", int)]
    observation_size = 1
    actions = [kit.discrete("Side", "Left", "Right")]
    max_episode_steps = 4

    def __init__(self, parameters):
        super().__init__(parameters)
        (Path(__file__).parent / parameters.needs).read_text()
        if parameters.fails_in_workers and "RAY_JOB_ID" in os.environ:
            raise ValueError("nothing to pick")

    @staticmethod
    def reset(state, world):
        state.side = kit.integer(state, SIDES)

    @staticmethod
    def step(state, world, actions, rewards):
        rewards[0] += world.rules.prize * (actions[0, 0] == state.side)
        state.side = kit.integer(state, SIDES)
        return kit.PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0] = 2 * state.side - 1
"""
PPO = """
game: {env: pick.py, count: 33, held_out: {validation: {episodes: 16}}, test: {episodes: 16}}
environment_parameters:
  prize:
    curriculum:
      - {name: small, value: 1, completion_criteria: {measure: progress, behavior: Pick, threshold: 0.3}}
      - {name: large, value: 10}
behaviors:
  Pick:
    max_steps: 8000
    summary_freq: 1000
    checkpoint_interval: 4000
    hyperparameters: {buffer_size: 264, batch_size: 128, num_epoch: 1, learning_rate: 0.02, scale_rewards: true}
    network_settings: {hidden_units: 8, normalize: true}
    reward_signals: {extrinsic: {gamma: 0.5}}
"""
EVOLUTION = """
game: {env: pick.py}
default_settings:
  trainer_type: evolution
  hyperparameters: {population: 7, episodes: 3, generations: 6}
  network_settings: {hidden_units: 4, normalize: true}
"""
SHIPPED = {"needs": "notes.txt"}  # a file travels if a parameter names it


@pytest.fixture(autouse=True)
def _pick(in_tmp_path):
    for name, text in {"pick.py": GAME, "sides.py": "SIDES = 2", "notes.txt": "", "pick.yaml": PPO}.items():
        write(name, text)


def workers_of(pid=None):
    return [each for each in family(pid) if each.name().startswith("ray::RayTrainW")]


def assert_private(processes):
    sockets = sockets_of(processes)
    listeners = {name[:14] for name, each in sockets if each.status == psutil.CONN_LISTEN}
    assert {"gcs_server", "raylet", "ray::RayTrainW"} <= listeners
    assert [
        each for _, each in sockets if not all(is_loopback(end.ip) for end in (each.laddr, each.raddr) if end)
    ] == []


class Killer:
    """A callback that kills a worker after the third update."""

    def __init__(self):
        self.steps = []

    def __call__(self, event):
        if event.kind == "update":
            self.steps.append(event.steps)
            if len(self.steps) == 3:
                first, second = workers_of()
                assert first.ppid() != second.ppid()  # each is the child of its node
                assert_private(family())
                second.kill()


def test_two_nodes_train_a_users_game_though_a_worker_is_killed(two_nodes, caplog, capfd):
    options = {"seed": 101, "parameters": SHIPPED, "callback": (killer := Killer())}
    with caplog.at_level(logging.WARNING, "playfield"):
        run = playfield.train("pick.py", workers=2, address=two_nodes, **options)
    assert "A worker died" in caplog.text
    assert "raylet" not in "".join(capfd.readouterr())
    assert run.ending == "max_steps"
    assert killer.steps[:-1] == list(range(264, 8000, 264))  # none was lost or made twice
    assert run.progress["Pick"].reward > 35  # the workers came to the second lesson, where the best is 40
    assert run.test.score.reward_mean > 3.5
    assert (run.folder / "Pick.onnx").exists()
    curves = read_scalars(run.folder / "Pick")
    assert {"Losses/Policy Loss", "Environment/Cumulative Reward", "Workers/Exchanged Bytes"} <= curves.keys()
    assert any("validation" in tag for tag in curves)

    alone = playfield.train("pick.py", resume=True, max_steps=9000)
    assert 0 < alone.steps < 1100
    assert alone.progress["Pick"].reward > 35


def test_two_nodes_go_on_with_an_evolution_as_one_process_would(two_nodes):
    write("pick.yaml", EVOLUTION)
    options = {"seed": 101, "parameters": SHIPPED}
    whole = playfield.train("pick.py", run_id="whole", **options)
    playfield.train("pick.py", callback=lambda event: event.stop(), run_id="shared", **options)
    killer = Killer()
    shared = playfield.train("pick.py", run_id="shared", resume=True, workers=2, address=two_nodes, callback=killer)
    assert len(killer.steps) == 5
    wanted, found = ((run.folder / "Pick" / "generations.csv").read_text() for run in (whole, shared))
    assert found == wanted


def test_a_bug_in_the_game_is_reported_as_usual_and_frees_the_runs_name(two_nodes, capfd):
    command = ["train", "pick.py", "--run-id", "mine", "--param", "needs=notes.txt"]
    assert main([*command, "--workers", "2", "--address", two_nodes, "--param", "fails_in_workers=true"]) == 1
    error = capfd.readouterr().err.partition("Error: ")[2]
    assert "nothing to pick" in error
    assert "ray" not in error.replace(str(Path.cwd()), "")
    assert main([*command, "--workers", "3", "--address", two_nodes]) == 1
    assert "3 workers need a core each, and the cluster has 2" in capfd.readouterr().err
    assert main([*command, "--max-steps", "300"]) == 0


def test_a_node_with_another_playfield_is_named(two_nodes, monkeypatch):
    monkeypatch.setattr(connecting, "__version__", "99")
    with pytest.raises(
        playfield.PlayfieldError, match=f"has Playfield {playfield.__version__}, and this machine has 99"
    ):
        playfield.train("pick.py", workers=2, address=two_nodes)


@pytest.mark.skipif(sys.platform == "win32", reason="it signals a process group")
def test_a_local_ray_is_private_and_quiet_and_leaves_nothing_after_ctrl_c():
    command = [sys.executable, "-m", "playfield", "train", "pick.py", "--workers", "2"]
    first_stage = "first_stage: {max_steps: 300}"  # its workers must give their cores back
    write("pick.yaml", PPO.replace("8000", "1000000000") + first_stage)
    with Path("console").open("wb") as console:
        run = subprocess.Popen(command, stdout=console, stderr=console, start_new_session=True)
    try:
        while not Path("results/pick/checkpoint.safetensors").exists():
            assert run.poll() is None, Path("console").read_text("utf-8")
            time.sleep(0.1)
        assert_private(processes := family(run.pid))
        variables = workers_of(run.pid)[0].parent().environ()
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        assert run.wait(60) == 130
    finally:
        run.kill()
        run.wait()
    alive = psutil.wait_procs(processes, timeout=5)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert variables["RAY_USAGE_STATS_ENABLED"] == "0"
    assert not Path(variables["TMPDIR"]).exists()
    printed = Path("console").read_text("utf-8").replace(sys.prefix, "")
    assert "Stopped and saved" in printed
    assert "ray" not in printed.lower()
    assert playfield.train("pick.py", resume=True, callback=lambda event: event.stop()).progress["Pick"].steps > 4000
