import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import outsiders
import pytest
from outsiders import Walk, transcript

from playfield.envs.outside import opening
from playfield.envs.outside.names import adopt, open_outside
from playfield.envs.outside.workers import crew, kept_workers
from playfield.spec.errors import PlayfieldError


@pytest.fixture(autouse=True)
def slow_steps(monkeypatch):
    monkeypatch.setattr(opening, "seconds_a_step", lambda source: 1.0)


def test_results_are_the_same_in_any_number_of_processes():
    with kept_workers():
        for name, parameters in [(adopt(Walk), {}), ("pettingzoo:outsiders", {"sides": True}), ("gym:Pendulum-v1", {})]:
            with open_outside(name, 7, parameters) as one, open_outside(name, 7, parameters, threads=3) as three:
                for trials in (None, np.arange(7) % 3):
                    assert transcript(three, trials=trials) == transcript(one, trials=trials)
                assert three.processes == 3
        workers = crew.hire(2)
        crew.release()
    assert not any(worker.is_alive for worker in workers)


@pytest.mark.parametrize(("seconds", "sizes"), [(8e-6, [32]), (26e-6, [9, 8, 7, 8]), (15e-6, [18, 14]), (1, [8] * 4)])
def test_each_process_gets_enough_work_to_pay(monkeypatch, seconds, sizes):
    monkeypatch.setattr(opening, "seconds_a_step", lambda source: seconds)
    assert sorted(map(len, opening._shares(None, 32, 4))) == sorted(sizes)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ("raise", r"failed: KeyError: 'no such door'\n.*outsiders.py.*in step\n +raise KeyError"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("crash", r"(was killed|exited with).*\n.*outsiders.py.*in step\n +ctypes.string_at"),
                ("exit", "exited with status 3"),
                ("interrupt", r"failed: KeyboardInterrupt\n.*outsiders.py"),
            ]
        ),
    ],
)
def test_a_workers_mishap_is_explained(mishap, message):
    with open_outside(adopt(Walk), 2, {"mishap": mishap, "spared": os.getpid()}, threads=2) as env:
        (worker,) = env._workers
        with pytest.raises(PlayfieldError, match=message):
            transcript(env)
    assert not worker.is_alive


@pytest.mark.slow
def test_what_workers_cannot_make_runs_in_this_process(caplog):
    lock, parent = threading.Lock(), os.getpid()
    for maker in (lambda: lock and Walk(), lambda: Walk() if os.getpid() == parent else 1 / 0):
        with caplog.at_level(logging.INFO, "playfield"), open_outside(adopt(maker), 5, {}, threads=2) as env:
            assert transcript(env) == transcript(open_outside(adopt(Walk), 5, {}))
            assert env.processes == 1
    assert caplog.text.count("runs in one process") == 2


SCRIPT = """
import os, sys, time, gymnasium
from outsiders import Walk, transcript
from playfield.envs.catalog import open_environment

print("began", flush=True)

class Mine(Walk):
    def step(self, action):
        time.sleep(0.001)
        if self.mishap:
            print("torch" in sys.modules, os.getpid(), file=sys.stderr, flush=True)
        return super().step(action)

gymnasium.register("Mine-v0", Mine)
transcript(open_environment("gym:Mine-v0", 2, {"mishap": "hang", "spared": os.getpid()}, threads=2))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="there a worker leaves only between steps")
def test_a_script_needs_no_main_guard_and_its_worker_follows_it_when_it_is_killed(tmp_path):
    (script := tmp_path / "mine.py").write_text(SCRIPT, encoding="utf-8")
    variables = os.environ | {"PYTHONPATH": str(Path(outsiders.__file__).parent)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], env=variables, **pipes) as parent:
        has_torch, worker = parent.stderr.readline().split()
        parent.kill()
        output, errors = parent.communicate(timeout=20)  # the worker holds standard error open while it lives
    assert (has_torch, output, errors) == ("False", "began\n", "")
    assert int(worker) != parent.pid
