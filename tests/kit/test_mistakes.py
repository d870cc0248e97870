from pathlib import Path

import numpy as np
import pytest
from slips import assert_cites, load_walk, write_walk

from playfield.cli.main import main
from playfield.kit.batch import GameBatch
from playfield.kit.kernels import Kernel
from playfield.kit.mistakes import GameError

pytestmark = pytest.mark.usefixtures("in_tmp_path")

step_game = None


def call_step(state, world, actions, rewards):
    return step_game(state, world, actions, rewards)


def step_once(*changes):
    """Without the batch's loop, which takes seconds to compile."""
    batch = GameBatch(load_walk(*changes), 1)
    buffers, step = batch.buffers, Kernel(call_step, step_game=batch.game.step)
    step(buffers.states[0], batch.world, buffers.actions[:, 0], buffers.rewards[:, 0])


def failure(run, *arguments):
    with pytest.raises(GameError) as caught:
        run(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("state.speed = state.plcae", "no field 'plcae'. Did you mean 'place'?"),
        ("state.sped = 1.0", "no field 'sped'. Did you mean 'speed'?"),
        ("state.speed = state['sped']", "no field 'sped'. Did you mean 'speed'?"),
        ("state.fuel += 1", "no field 'fuel'. Add it to `fields`."),
        ("state.speed = world.rules.price", "no parameter 'price'"),
        ("state.speed = world.prize", "Did you mean 'world.rules.prize'?"),
        ("state.speed = prize", "Did you mean 'world.rules.prize'?"),
        ("state.speed = place", "Did you mean 'state.place'?"),
        ("state.speed = MOVS[0]", "`MOVS` isn't defined. Did you mean 'MOVES'?"),
        ("state.speed = uniform(state, 0, 1)", "from playfield.kit.random import uniform"),
        ("state.speed = kit.unifrom(state, 0, 1)", "Did you mean 'uniform'?"),
        ("state.speed = math.sqr(2.0)", "Did you mean 'sqrt'?"),
        ("state.speed = self.parameters.prize", "no `self`"),
        ("state.speed = random.random()", "playfield.kit.random"),
        ("state.speed = np.random.uniform(0, 1)", "playfield.kit.random"),
        ("state.speed = time.time()", "`state.steps`"),
        ("breakpoint()", "--no-compile"),
        ("import os", "top of the file"),
        ("global BEST; BEST = 1", "share the global `BEST`"),
        ("state.visits[actions[0, 0]] = 1", "`int(...)`"),
        ("state.speed = MOVES[actions[0, 0]]", "`int(...)`"),
        ("state.grid[0, state.place / 2] = 1", "`int(...)`"),
        ("state.place = int(actions[0])", "`actions[player, part]`"),
        ("state.speed[0] = 1.0", "one number"),
        ("state.visits[0, 1] = 1", "indices"),
        ("state.speed = (1, 0.5)[state.place]", "different types"),
        ("print(f'{state.speed:.2f}')", "can't format numbers"),
        ("print('at {}'.format(state.place))", "can't format numbers"),
        ("print('at %d' % state.place)", "can't format numbers"),
        ("print(f'at {state.speed}')", "can't format numbers"),
        ("print(str(state.visits))", "can't format numbers"),
        ("if any(state.visits): pass", "An array has `.any()`"),
        ("state.speed = np.clip(state.speed, 0, 1)", "`min(max(x, low), high)`"),
        ("first, *others = MOVES", "can't gather values"),
        ("kit.normal(*(state, 0.0)); kit.uniform(state, *MOVES[:1], high=1.0)", "both a `*` and keywords"),
        ("state.visits = 'many'", "doesn't fit"),
        ("seen = []", "`fields`"),
        ("state.visits.append(1)", "has no 'append'"),
        ("state.speed = sum(each for each in state.visits)", "Write a loop"),
        ("state.speed = kit.uniform(state)", "lacks the argument `low`"),
        ("state.speed = math.factorial(3)", "can't be used in compiled code"),
        ("open('log.txt')", "`open` can't be used"),
        ("state.speed = 'fast'", "doesn't fit"),
        ("world.levels[0] = 1.0", "read-only"),
        ("world.rules.prize = 1.0", "share `world.rules`"),
        ("if state.place > 9: return", "return nothing"),
    ],
)
def test_a_line_that_cannot_be_compiled_is_cited_with_advice(line, words):
    assert_cites(failure(step_once, "# step", line), line, words)


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("STEPS = [1, 2]", "global list `STEPS`"),
        ("STEPS = {0: 1}", "global dict `STEPS`"),
        ("STEPS = np.random.default_rng(0)", "playfield.kit.random"),
    ],
)
def test_globals_that_compiled_code_cannot_use(definition, words):
    assert_cites(failure(step_once, "# globals", definition, "# step", "state.speed = STEPS[0]"), "STEPS[0]", words)


@pytest.mark.parametrize(
    ("ending", "text", "words"),
    [
        ("return state.place == 4", "return state", "not a bool"),
        ("return state.speed", "return state", "`rewards[player]`"),
        ("return state.speed, True", "return state", "`rewards[player]`"),
        ("return state.steps + 7", "return state", "returned 7"),
        ("state.speed = 0.0", "state.speed = 0.0", "return nothing"),
    ],
)
def test_step_must_return_a_status(ending, text, words):
    changes = "            return kit.ENDED\n", "", "return kit.PLAYING", ending
    assert_cites(failure(step_once, *changes), text, words)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("state.visits[state.place + 5] = 1", "index 5 is outside `state.visits`, which has 5 values"),
        ("state.speed = state.visits[-6]", "index -6 is outside `state.visits`"),
        ("state.grid[1, state.place + 3] = 1", "index 3 is outside `state.grid`, which has 3 along axis 1"),
        ("state.speed = world.levels[4]", "index 4 is outside `world.levels`"),
        ("state.visits = np.ones(6)", "could not broadcast"),
        ("rewards[1] += 1", "index 1 is outside `rewards`"),
        ("state.speed = MOVES[state.place + 2]", "index 2 is outside `MOVES`"),
        ("assert state.place > 9, 'too near'", "AssertionError: too near"),
        ("raise ValueError('no luck')", "ValueError: no luck"),
        ("kit.vectors.store(state.grid[:, 0], (1, 2, 3))", "index 2 is out of bounds"),
        ("while state.place < 9: state.speed += 1", "never ends"),
    ],
)
@pytest.mark.slow
def test_a_failure_in_compiled_code_is_cited(line, words):
    changes = "# step", line, "# globals", "import playfield.kit.vectors"
    assert_cites(failure(step_once, *changes), line, words)


@pytest.mark.slow
def test_an_array_field_takes_what_numpy_would():
    line = "state.grid = 7; state.visits = (1, 2, 3, 4, 5); state.visits += state.visits; "
    line += "state.visits = state.visits[::-1] * 1.5; raise ValueError(f'{state.visits[0]} {state.grid.sum()}')"
    assert "ValueError: 15 42" in str(failure(step_once, "# step", line))


def test_annotations_may_name_what_only_a_type_checker_imports():
    helper, line = "def twice(x: Unknown):\n    return 2 * x", "raise ValueError(twice(4))"
    typed = "step(state, ", "step(state: Unknown, ", "build_levels(self)", "build_levels(self) -> Unknown"
    assert "ValueError: 8" in str(failure(step_once, "# globals", helper, "# step", line, *typed))


def test_the_last_of_an_array_is_at_minus_one_and_a_class_holds_constants_and_helpers():
    helper = "SIZE = 3\n\n    @staticmethod\n    def twice(x):\n        return 2 * x"
    line = "state.visits[-1] = state.visits[-5] + Walk.twice(Walk.SIZE); raise ValueError(state.visits[4])"
    assert "ValueError: 7" in str(failure(step_once, "# attributes", helper, "# step", line))


@pytest.mark.parametrize(("line", "words"), [("state.sped", "Did you mean 'speed'?"), ("state.visits[9]", "index 9")])
def test_a_mistake_in_another_file_is_cited_there(line, words):
    Path("pace.py").write_text(f"def pace(state):\n    return {line}\n", encoding="utf-8")
    changes = "# globals", "import pace", "# step", "state.speed = pace.pace(state)"
    assert_cites(failure(step_once, *changes), line, words, "pace.py")


@pytest.mark.parametrize(
    ("old", "new", "text", "words"),
    [
        ("# step", "if state.place = 1: pass", None, "SyntaxError"),
        ("# globals", "import nunpy", None, "No module named 'nunpy'"),
        ("# globals", "from playfield.kit.random import unifrom", None, "Did you mean 'uniform'?"),
        ("# globals", "SIZE = 1 / 0", None, "ZeroDivisionError"),
        ("# globals", "SIZE = MOVS", None, "Did you mean 'MOVES'?"),
        ("return np.arange(4.0)", "return self.parameters.price", None, "Did you mean 'prize'?"),
        ("return np.arange(4.0)", "return [1, 2]", "def build_levels", "gave a list"),
        ("    @staticmethod\n    def reset(", "    def reset(self, ", "def reset", "`@staticmethod`"),
        ("    @staticmethod\n    def draw(", "    def draw(", "def draw", "`@staticmethod`"),
        ("def script(state, world, player, action)", "def script(state)", None, "(state, world, player, action)"),
        ("def step(", "def stepp(", None, "needs `step(state, world, actions, rewards)`. Is this it"),
        ("def observe(", "def senses(", "class Walk", "needs `observe("),
        ("def build_levels(self)", "def build_levels()", None, "ordinary method"),
        ("    def build_levels(self)", "    @staticmethod\n    def build_levels(self)", "def build_levels", "ordinary"),
        ("Parameters(kit.GameParameters)", "Parameters", "class Walk", "`class Parameters(kit.GameParameters)`"),
        ("# attributes", "steps_per_second = 0", None, "above 0"),
        ('("place",)', "None", "measures", "must be a tuple"),
        ("# attributes", "def __init__(self, parameters): pass", None, "super().__init__"),
        ('("speed", "f4")', '("speed", "decimal")', None, "is no field"),
        ('("speed", "f4")', '"speed"', None, "is no field"),
        ('("speed", "f4")', '("speed", list)', None, "can't be of type object"),
        ('("speed", "f4")', '("steps", "f4")', None, "already has a field called 'steps'"),
        ('("place",)', '("place")', "measures", "needs a comma"),
        ('("place",)', '("plaice",)', None, "Did you mean 'place'?"),
        ('("place",)', '("grid",)', None, "one for each player"),
        ("# attributes", 'players = (kit.Player("Walk"))', None, "needs a comma"),
        ('"Left", "Right"', '"Left"', "kit.discrete", "two or more choices"),
        ("observation_size = 2", "observation_size = (2,)", None, "how many numbers"),
        ('[kit.discrete("Move", "Left", "Right")]', "2", "actions = 2", "needs `actions`"),
    ],
)
def test_a_mistake_in_loading_or_declaring_is_cited(old, new, text, words):
    assert_cites(failure(lambda: GameBatch(load_walk(old, new), 1)), text or new, words)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ('BehaviorSpec(Sensor("a", (2,)), ActionSpec(1))', "needs a comma"),
        ('BehaviorSpec((Sensor("a", 2),), ActionSpec(1))', "tuple of counts"),
        ('BehaviorSpec((Sensor("a", (2, 2)),), ActionSpec(1))', "can't have 2 dimensions"),
        ('BehaviorSpec((Sensor("a", (5,), stack=2),), ActionSpec(1))', "multiple of 2"),
        ('BehaviorSpec((Sensor("a", (2,)),), ActionSpec(branches=3))', "such as (3,)"),
        ('BehaviorSpec((Sensor("a", (2,)),), ActionSpec())', "no actions"),
        ('BehaviorSpec((Sensor("a", (8, 8, 1), "image"),), ActionSpec(1))', "(height, width, 3)"),
    ],
)
def test_a_mistake_in_behaviors_is_cited(spec, words):
    method = f'def behaviors(self): return {{"Walk": {spec}}}'
    assert_cites(failure(load_walk, "# attributes", method), method, words)


def test_a_mistake_in_draw_is_cited():
    batch = GameBatch(load_walk("state.place, 0.0, 1.0, 0xFFFFFF", "state.place, 0.0, 1.0, 'white'"), 1)
    assert_cites(failure(batch.picture, 0), "'white'", "`disc(scene, x, z, radius, colour)` can't take")


def test_corners_of_two_types_are_explained():
    line = "kit.polygon(scene, ((-1.0, 0.0), (1.0, 0.0), (0, 1.0)), 0xFFFFFF)"
    batch = GameBatch(load_walk("kit.disc(scene, state.place, 0.0, 1.0, 0xFFFFFF)", line), 1)
    assert_cites(failure(batch.picture, 0), line, "different types")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (("frame[1] = state.steps", "return np.zeros(2)"), "write into `frame`"),
        (("action[0] = 1", "action[1] = 1"), "index 1 is outside `action`"),
    ],
)
def test_a_command_ends_with_the_line_and_no_traceback(changes, words, capsys):
    write_walk(*changes)
    assert main(["eval", "scripted", "--env", "walk.py"]) == 1
    assert_cites(capsys.readouterr().err.partition("Error: ")[2], changes[1], words)


@pytest.mark.slow
def test_a_mistake_in_look_is_cited():
    spec = 'BehaviorSpec((Sensor("eye", (8, 8, 3), "image"), Sensor("a", (2,))), ActionSpec(branches=(2,)))'
    method = f'def behaviors(self): return {{"Walk": {spec}}}'
    game = load_walk("# attributes", method, "draw(state, world, ", "look(state, world, player, ", "0.0, 1.0", "y, 1.0")
    assert_cites(failure(GameBatch(game, 1).reset, 0), "kit.disc(", "`y` isn't defined")


@pytest.mark.slow
def test_a_value_that_observe_leaves_alone_is_zero_and_not_another_instances():
    batch = GameBatch(load_walk("frame[1] = state.steps", "if state.place == 2: frame[1] = 1"), 16)
    batch.reset(0)
    places, flags = batch.buffers.observations[0].T
    assert set(places) == {1, 2}
    np.testing.assert_array_equal(flags, places == 2)
