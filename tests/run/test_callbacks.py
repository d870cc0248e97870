import pytest
from coins import train_coins
from lamps import EVOLUTION, PPO, train_lamps
from runs import training_state

import playfield

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_it_hears_each_update_summary_and_held_out_set_with_what_was_logged():
    events = []
    run = train_coins({"game.held_out": {"check": {"episodes": 4}}}, callback=events.append)

    kinds = [(event.kind, event.steps) for event in events]
    updates = [("update", steps) for steps in (128, 256, 384, 512)]
    assert kinds == [*updates[:2], ("summary", 256), *updates[2:], ("summary", 512), ("held_out", 512)]
    curves, (first, second, summary, *_, held_out) = run.curves(), events
    assert curves["Losses/Value Loss"].steps.tolist() == [256, 512]
    losses = [event.statistics["Losses/Value Loss"] for event in (first, second, summary)]
    assert curves["Losses/Value Loss"].values[0] == pytest.approx(losses[2]) == (losses[0] + losses[1]) / 2
    assert curves["Held Out/check/Cumulative Reward"].values.tolist() == [held_out.reward]


def test_stopping_saves_a_run_that_has_its_model():
    run = train_coins(callback=lambda event: event.steps >= 256 and event.stop())
    assert (run.ending, run.steps) == ("callback", 256)
    assert (run.folder / "Coins.onnx").exists()


@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit])
def test_an_exception_comes_out_once_the_run_is_saved_whole(lamps, error):
    def fail(event):
        raise error

    unbroken = train_lamps(*PPO, run_id="unbroken")
    with pytest.raises(error) as raised:
        train_lamps(*PPO, run_id="broken", callback=fail)
    assert "resume=True" in raised.value.__notes__[0]
    resumed = playfield.train("lamps", run_id="broken", resume=True)
    assert resumed.steps == unbroken.steps - 64
    assert training_state(resumed.folder) == training_state(unbroken.folder)


def test_an_update_of_evolution_is_a_generation(lamps):
    events = []
    train_lamps(*EVOLUTION, callback=events.append)
    assert sum(event.kind == "update" for event in events) == 4
