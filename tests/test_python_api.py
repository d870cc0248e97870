import asyncio
import gc
import inspect
import logging
import os
import pydoc
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl
import torch
from coins import Coins, train_coins
from lamps import PPO, train_lamps
from runs import interrupt_at, training_state

import playfield
from playfield.cli.main import build_parser
from playfield.config.reading import load_config
from playfield.run.options import assignments

pytestmark = pytest.mark.usefixtures("in_tmp_path")
PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
FUNCTIONS = {"eval": "evaluate", "list": "list_all", "new": "new_game", "demo info": "demo_info"}
FUNCTIONS |= {"demo merge": "merge_demos"}
KEYWORDS = {"set": "settings", "param": "parameters", "torch_device": "device", "no_open": "open_browser"}
ELSEWHERE = {"help", "json", "no_compile", "modern", "seeds"}  # in results, or as `uncompiled` and `train_seeds`


@pytest.fixture
def without_logging(monkeypatch):
    """As in a script, where nothing has set it up."""
    monkeypatch.setattr(logging.getLogger("playfield"), "hasHandlers", lambda: False)


def commands(parser, prefix=""):
    groups = [action for action in parser._actions if isinstance(action.choices, dict)]
    for name, command in groups[0].choices.items() if groups else ():
        yield from commands(command, f"{prefix} {name}".strip())
    if not groups:
        yield prefix, parser


@pytest.mark.parametrize(
    ("command", "parser"), [*commands(build_parser())], ids=lambda each: each if isinstance(each, str) else ""
)
def test_each_flag_is_a_keyword(command, parser):
    function = getattr(playfield, FUNCTIONS.get(command, "_".join(reversed(command.split()))))
    groups = [group for group in parser._action_groups if "Unity" not in group.title]
    flags = {a.dest for group in groups for a in group._group_actions if a.option_strings and a.help != "==SUPPRESS=="}
    flags -= ELSEWHERE | ({"deterministic", "debug"} if command == "train" else set())
    assert {KEYWORDS.get(flag, flag) for flag in flags} <= inspect.signature(function).parameters.keys()


def test_the_reference_lists_every_name_with_its_real_parameters_and_members():
    assert [name for name in playfield.__all__ if not re.search(rf"`{name}[`(]", PAGE)] == []
    signatures = dict(re.findall(r"^\| `(\w+)\((.*?)\)`", PAGE, re.MULTILINE))
    assert signatures.keys() == {name for name in playfield.__all__ if name.islower()}
    for name, listed in signatures.items():
        real = inspect.signature(getattr(playfield, name)).parameters
        assert [each.lstrip("*") for each in listed.split(", ") if each.strip("*")] == list(real), name
    for name, members in re.findall(r"^\| `([A-Z]\w+)` \| (`.*`) \|$", PAGE, re.MULTILINE):
        kind = getattr(playfield, name)
        assert set(re.findall(r"\w+", members)) <= {*dir(kind), *kind.__annotations__}, name


def test_dir_and_help_show_the_public_names():
    assert set(dir(playfield)) == {*playfield.__all__, "__version__"}
    assert "`encoder` is a `torch.nn.Module`" in pydoc.render_doc(playfield, renderer=pydoc.plaintext)


def test_a_mapping_of_settings_means_what_its_strings_do():
    given = {
        "hyperparameters": {"beta": np.float32(0.5), "learning_rate": 1e-5},
        "game.parameters.at": ("ü: #", Path("a")),
    }
    config = load_config({"default_settings": {"hyperparameters": {"epsilon": 0.3}}}, assignments(given))
    own = config.default_settings.hyperparameters
    assert (own.beta, own.learning_rate, own.epsilon) == (0.5, 1e-5, 0.3)
    assert config.game.parameters == {"at": ["ü: #", "a"]}
    with pytest.raises(playfield.PlayfieldError, match="The setting max_steps must be made of"):
        assignments({"max_steps": object()})


def test_a_dict_is_a_config_that_resumes_and_may_hold_its_environment():
    def config(steps):
        sizes = {"buffer_size": 64, "batch_size": 32}
        return {"game": {"env": Coins, "count": 8}, "default_settings": {"max_steps": steps, "hyperparameters": sizes}}

    first, second = playfield.train(config(64), seed=1), playfield.train(config(192), resume=True)
    assert (first.folder, first.steps, second.folder, second.steps) == (Path("results/Coins"), 64, first.folder, 128)


def test_several_seeds_are_the_runs_of_each_and_an_interrupt_stops_them_all(lamps, monkeypatch):
    alone = train_lamps(*PPO, seed=4)
    options = {"settings": alone.config.model_dump(include={"game", "torch_settings"}), "run_id": "many"}
    runs = playfield.train_seeds([3, 4], alone.folder / "configuration.yaml", **options)
    assert [run.folder.name for run in runs] == ["many-seed3", "many-seed4"]
    assert training_state(runs[0].folder) != training_state(runs[1].folder) == training_state(alone.folder)
    interrupt_at(monkeypatch, 3)
    stopped = playfield.train_seeds([5, 6], alone.folder / "configuration.yaml", **options)
    assert [run.ending for run in stopped] == ["interrupted"]


def test_a_run_stands_for_its_folder_and_results_are_short(lamps):
    run = train_lamps(*PPO, "summary_freq=64", run_id="a&b")
    evaluation = playfield.evaluate(run, against=None, episodes=50, video="a.gif")
    assert playfield.export(run) == [run.folder / "Watcher.onnx"]
    assert playfield.curves("a&b")["Policy/Entropy"].steps.tolist() == [64, 128, 192, 256]
    results = run, evaluation, evaluation.score, playfield.load(run), playfield.record_demo(run, "a.demo", episodes=60)
    assert [each for each in map(repr, results) if len(each) > 250] == []
    assert 'src="data:image/gif;base64,R0lGOD' in evaluation._repr_html_()
    assert "a&amp;b" in run._repr_html_()


def test_a_script_sees_progress_unless_it_asks_not_to(without_logging, capsys):
    train_coins(progress=False)
    assert capsys.readouterr() == ("", "")
    train_coins(progress=True)
    assert "[INFO] Coins. Step: 512." in capsys.readouterr().err


def test_nothing_global_is_left_changed(without_logging):
    def state():
        loggers = map(logging.getLogger, ["", "playfield", "playfield.summaries"])
        return (
            [(each.level, [*each.handlers], [*each.filters]) for each in loggers],
            [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
            (torch.get_num_threads(), torch.is_grad_enabled(), gc.isenabled(), gc.get_threshold(), Path.cwd()),
            [each["num_threads"] for each in threadpoolctl.threadpool_info()],
            (random.getstate(), torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()),  # noqa: NPY002
        )

    train_coins()  # which loads the libraries
    before = state()
    playfield.evaluate(train_coins({"debug": True}, progress=True, seed=None), episodes=2)
    assert state() == before


def test_it_trains_the_same_on_another_thread_and_inside_a_running_loop():
    async def in_a_loop():
        return train_coins()

    with ThreadPoolExecutor(1) as pool:
        threaded = pool.submit(train_coins).result()
    assert training_state(threaded.folder) == training_state(asyncio.run(in_a_loop()).folder)


@pytest.mark.slow
def test_a_type_checker_accepts_the_pages_examples_and_finds_mistakes():
    mistakes = ['playfield.train(seed="1")', "playfield.train_seeds([1], sede=1)", "run.folder + 1", "playfield.trian"]
    lines = "\n".join(EXAMPLES).splitlines()
    Path("script.py").write_text("\n".join([*lines, *mistakes]), "utf-8")
    command = [sys.executable, "-m", "mypy", Path("script.py").resolve()]
    root = Path(__file__).parents[1]  # its settings are strict, and its cache saves a minute
    output = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    assert [int(n) - len(lines) for n in re.findall(r"script.py:(\d+): error", output)] == [1, 2, 3, 4], output


@pytest.mark.slow
def test_the_pages_examples_run_in_a_notebook_with_a_bar_and_an_interrupt(in_tmp_path, monkeypatch):
    from nbclient import NotebookClient
    from nbformat import v4

    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(in_tmp_path))
    interrupted = (
        "import signal\n"
        "playfield.train('gym:CartPole-v1', run_id='cut', callback=lambda _: signal.raise_signal(signal.SIGINT))"
    )
    notebook = v4.new_notebook(cells=[*map(v4.new_code_cell, [*EXAMPLES, interrupted])])
    NotebookClient(notebook, timeout=120, kernel_name="python3").execute()

    first, last = notebook.cells[0].outputs, notebook.cells[-1].outputs
    (bar,) = (output.data["text/html"] for output in first if output.output_type == "display_data")
    assert re.search(r'<progress value="2\d{4}" max="20000">', bar)
    assert [output for output in first if output.get("name") == "stderr"] == []
    assert "ended by interrupted" in last[-1].data["text/html"]
    assert (in_tmp_path / "results/cut/checkpoint.safetensors").exists()
