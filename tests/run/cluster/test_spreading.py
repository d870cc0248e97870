"""What needs no Ray: refusals, luggage, and the foreman's count of starts."""

import asyncio
import importlib.util
import pickle
import shutil
import socket
from pathlib import Path

import pytest
from own_games import GUESS, PRESET, write

import playfield
from playfield.config.reading import load_config
from playfield.envs.catalog import game_class, name_of
from playfield.run.cluster.contract import WorkerError
from playfield.run.cluster.foreman import Foreman
from playfield.run.cluster.luggage import Luggage
from playfield.spec.errors import PlayfieldError

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def refusal(**options):
    write("guess.py")
    write("guess.yaml", PRESET)
    with pytest.raises(PlayfieldError) as caught:
        playfield.train("guess.py", **{"workers": 2} | options)
    assert not Path("results").exists()
    return str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "from 1 up"),
        ({"workers": None, "address": "auto"}, "--address needs --workers"),
        ({"workers": 5}, "game.count of 4. 5 workers need 5"),
        ({"settings": {"trainer_type": "poca"}}, "Guess has trainer_type poca"),
        ({"settings": ["self_play={window: 2}"]}, "Guess has self_play"),
        ({"settings": ["network_settings.memory={memory_size: 8, sequence_length: 16}"]}, "a whole sequence of 16"),
        ({"device": "cuda"}, "Workers train on CPUs"),
    ],
)
def test_what_cant_be_shared_is_refused_by_name(options, message):
    assert message in refusal(**options)


def test_a_missing_extra_is_named(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *rest: None if name == "ray" else find(name, *rest))
    assert 'pip install "playfield[ray]"' in refusal()


@pytest.mark.slow
def test_an_address_that_leads_to_no_cluster_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("ray._private.services.find_node_ids", set)
    assert "takes the HOST:PORT" in refusal(address="nonsense")
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{own.getsockname()[1]}"
        assert "No Ray cluster answers" in refusal(address=address)
        own.listen()
        assert f"ray start --address {address} --num-cpus 0" in refusal(address=address)


def test_luggage_holds_all_that_a_config_names():
    write("home/guess.py", f"import rules\n{GUESS}")
    named = {"home/track.json": "track", "home/demos/a.demo": "demo", "home/results/old/checkpoint": "run"}
    for name, text in (named | {"home/rules.py": "PRIZE = 1"}).items():
        write(name, text)
    document = {
        "game": {"env": name_of("home/guess.py"), "parameters": {"tracks": ["oval", "home/track.json"]}},
        "default_settings": {"behavioral_cloning": {"demo_path": "home/demos"}},
        "checkpoint_settings": {"results_dir": "home/results", "initialize_from": "old"},
    }
    luggage = pickle.loads(pickle.dumps(Luggage.pack(load_config(document, []))))
    shutil.rmtree("home")

    def read():
        with luggage.unpacked() as config:
            oval, track = config.game.parameters["tracks"]
            demos, start = (
                config.default_settings.behavioral_cloning.demo_path,
                config.checkpoint_settings.initialize_from,
            )
            found = [Path(*each).read_text("utf-8") for each in ([track], [demos, "a.demo"], [start, "checkpoint"])]
            assert [oval, game_class(config.game.env).__name__, *found] == ["oval", "Guess", *named.values()]
            raise PlayfieldError(f"{track} is bad")

    with pytest.raises(PlayfieldError, match=r"^home/track\.json is bad"):
        read()


def test_workers_are_started_again_only_while_that_gets_work_done():
    async def supervise():
        foreman = Foreman(1, b"job")
        for attempt in "abcde":
            assert await foreman.enrol(0, None) == b"job"
            ready = asyncio.create_task(foreman.report(attempt, 0, b"ready"))
            assert await foreman.direct("", []) == (attempt, [b"ready"])
            answer = asyncio.create_task(foreman.direct(attempt, [b"order"]))
            assert await ready == b"order"
            waiting = asyncio.create_task(foreman.report(attempt, 0, b"done"))
            assert await answer == (attempt, [b"done"])
            waiting.cancel()
        assert [await foreman.enrol(0, None) for _ in range(4)] == [b"job"] * 3 + [None]
        return pickle.loads((await foreman.direct("e", [b"order"])).replies[0])

    error = asyncio.run(supervise())
    assert isinstance(error, WorkerError)
    assert "keep dying" in str(error)
