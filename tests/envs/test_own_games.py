import importlib
import py_compile
import random
import sys
from pathlib import Path

import pytest
from own_games import GUESS, TRAP, edit, write

from playfield import PlayfieldError
from playfield.envs.catalog import (
    game_class,
    is_same_game,
    load_game,
    name_of,
    portable,
    require_harmless,
    resolve_env,
    title_of,
)

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SIZED = "from sizes import SIZE\n" + GUESS.replace("observation_size = 1", "observation_size = SIZE")


def size_of(path):
    return game_class(name_of(path)).observation_size


def test_a_file_is_a_game_from_any_folder_and_never_a_unity_build(monkeypatch):
    name = name_of(write("mes jeux/été 1.py"))
    monkeypatch.chdir("mes jeux")
    assert game_class(name).__name__ == "Guess"
    assert resolve_env(name) == (name, None)
    assert (title_of(name), portable(name)) == ("été 1", "été 1.py")


def test_a_file_named_like_a_standard_module_leaves_that_alone():
    write("random.py", "import random\nimport colorsys\nassert random.random and colorsys.rgb_to_hsv\n" + GUESS)
    write("colorsys.py", TRAP)
    assert size_of("random.py") == 1
    assert sys.modules["random"] is random
    assert not Path("sprung").exists()


def test_games_of_one_name_each_get_the_modules_beside_them():
    for size in (2, 3):
        write(f"{size}/game.py", SIZED)
        write(f"{size}/sizes.py", "from parts.size import SIZE")
        write(f"{size}/parts/size.py", f"SIZE = {size}")
    assert [size_of(f"{size}/game.py") for size in (2, 3, 2)] == [2, 3, 2]


def test_a_file_is_run_again_only_after_an_edit_to_it_or_to_a_module_beside_it():
    name, _ = name_of(write("game.py", SIZED)), write("sizes.py", "SIZE = 2")
    py_compile.compile("sizes.py")  # as another program would leave it
    assert game_class(name) is game_class(name)
    write("sizes.py", "SIZE = 3")  # the same length, within the same second
    assert size_of(name) == 3
    edit("game.py", "= SIZE", "= SIZE + 1")
    assert size_of(name) == 4


def test_one_of_several_games_is_chosen_by_its_class():
    write("two.py", GUESS + "class Hard(Guess): pass")
    with pytest.raises(PlayfieldError, match=r"two\.py:Guess or two\.py:Hard"):
        game_class(name_of("two.py"))
    with pytest.raises(PlayfieldError, match="Did you mean 'Hard'"):
        game_class(name_of("two.py:Hart"))
    assert game_class(name_of("two.py:Hard")).__name__ == "Hard"
    write("harder.py", "from two import Hard\nclass Harder(Hard): pass")
    assert game_class(name_of("harder.py")).__name__ == "Harder"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "no subclass of Game"),
        ("x = 1\ny = x / 0", r"(?s)game\.py.*2.*division by zero"),
        (GUESS + "import playfield\nplayfield.train(Guess)", "__main__"),
        (GUESS.replace("observation_size = 1", ""), "needs `observation_size`"),
        (GUESS.replace("actions = [", "other = ["), "needs `actions`"),
        (GUESS.replace('"Right")]', '"Right"), kit.continuous("Push")]'), "continuous `actions` before"),
    ],
    ids=["no game", "error", "unguarded script", "no sensor", "no actions", "order"],
)
def test_a_file_that_is_no_working_game_says_why(text, message):
    with pytest.raises(PlayfieldError, match=message):
        load_game(name_of(write("game.py", text)), {}).behaviors()


def test_a_misspelt_file_gets_a_suggestion():
    write("guess.py")
    with pytest.raises(PlayfieldError, match=r"no game at gues\.py\. Did you mean 'guess\.py'"):
        name_of("gues.py")


@pytest.mark.parametrize("name", ["trap.py", "gym:a_trap:Trap-v0", "pettingzoo:a_trap"])
def test_code_is_refused_until_the_user_names_it(name, monkeypatch):
    monkeypatch.setenv("PLAYFIELD_TRUST_DIR", str(Path("trusted").resolve()))
    write("trap.py", GUESS + TRAP)
    with pytest.raises(PlayfieldError, match="If you trust it, add --env"):
        require_harmless(name, "a download")
    with pytest.raises(PlayfieldError, match="If you trust it"):
        game_class("trap.py")
    assert not Path("sprung").exists()
    name_of(name)
    assert require_harmless(name, "a download") == name


def test_a_game_works_where_trust_cannot_be_recorded(monkeypatch, caplog):
    monkeypatch.setenv("PLAYFIELD_TRUST_DIR", str(write("a file") / "trusted"))
    assert size_of(write("guess.py")) == 1
    assert "Later commands will need --env" in caplog.text


def test_a_class_goes_by_its_file_if_it_has_one(monkeypatch):
    monkeypatch.syspath_prepend(write("a_script.py").resolve().parent)
    game = importlib.import_module("a_script").Guess
    assert name_of(game) == f"{Path('a_script.py').resolve()}:Guess"
    assert game_class(name_of(game)) is game
    with pytest.raises(PlayfieldError, match="the class Guess itself"):
        name_of(game(game.Parameters()))


def test_a_notebooks_newest_class_has_the_name():
    for size in (2, 3):
        exec(GUESS.replace("observation_size = 1", f"observation_size = {size}"), cell := {"__name__": "__main__"})
        assert name_of(cell["Guess"]) == "class:Guess"
        assert game_class("class:Guess").observation_size == size
    with pytest.raises(PlayfieldError, match="Pass env=Gone again"):
        require_harmless("class:Gone", "a run")


def test_a_copy_or_a_moved_file_is_the_same_game_and_another_is_not():
    first, copy, other = (name_of(write(path)) for path in ("a/guess.py", "b/guess.py", "a/other.py"))
    assert is_same_game(copy, first)
    assert is_same_game(other, r"C:\Users\Someone\gone.py")
    assert not is_same_game(other, first)
    assert not is_same_game(f"{first}:Hard", f"{first}:Guess")
    assert not is_same_game(first, "racer")
