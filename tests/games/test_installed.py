import sys

import pytest
from own_games import GUESS, write

import playfield
from playfield import PlayfieldError, games
from playfield.envs.catalog import game_class, name_of
from playfield.viewer.programme import Programme


def install(package, entries):
    write(f"{package}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {package}\nSummary: Games of {package}\n")
    write(f"{package}-1.0.dist-info/entry_points.txt", f"[playfield.games]\n{entries}\n")


@pytest.fixture(autouse=True)
def packages(in_tmp_path, monkeypatch):
    install("circus", "guess = circus.guessing:Guess\nracer = circus.guessing:Guess\nclown = circus.clown:Clown")
    install("garbled", "no equals sign")
    install("absent", "absent = no_such_module:Game")
    for name in ("__init__.py", "pretrained/guess.safetensors", "presets/racer.yaml"):
        write(f"circus/{name}", "")
    write("circus/guessing.py", GUESS)
    write("circus/guessing.yaml", "# The usual\n")
    write("circus/presets/guess-hard.yaml", "# Harder\n")
    write("circus/clown.py", "import no_such_library")
    monkeypatch.syspath_prepend(in_tmp_path)
    games._installed.cache_clear()
    yield
    games._installed.cache_clear()
    for name in ("circus", "circus.guessing"):
        sys.modules.pop(name, None)


def test_a_packages_games_presets_and_models_are_listed_without_importing_it(caplog):
    listed = playfield.list_all()
    assert listed["games"]["guess"] == "Games of circus"
    assert (listed["presets"]["guess"], listed["presets"]["guess-hard"]) == ("The usual", "Harder")
    assert [path.name for path in games.pretrained()["guess"]] == ["guess.safetensors"]
    assert "game:clown" in [game["id"] for game in Programme(None, None).gallery()["games"]]
    assert "circus" not in sys.modules
    assert "package garbled" in caplog.text
    assert "package absent" in caplog.text


def test_a_package_cannot_replace_what_is_built_in():
    assert games.all_games()["racer"] == games.GAMES["racer"]
    assert "circus" not in games.presets()["racer"].parts


def test_a_broken_game_fails_alone():
    with pytest.raises(PlayfieldError, match=r"clown .* can't be imported: .*clown\.py, line 1.*no_such_library"):
        game_class("clown")
    assert name_of(game_class("guess")) == "guess"
