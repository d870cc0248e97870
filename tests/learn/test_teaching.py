import numpy as np
import pytest
from probes import Probe, observing, signs, trained

from playfield.run import trainers
from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions


class Taught(Probe):
    """The teacher answers a positive sign with (0.5, choice 2), and otherwise (-0.5, 0). Only choice 1 is rewarded."""

    def __init__(self):
        super().__init__(signs, lambda seen, actions: (seen, actions.discrete[:, 0] == 1), ActionSpec(1, (3,)))

    def scripted_actions(self, behavior, teaching=False):
        assert teaching
        return Actions((self.seen[:, None] / 2).astype(np.float32), 2 * (self.seen[:, None] > 0))


@pytest.fixture
def taught(monkeypatch):
    monkeypatch.setattr(trainers, "is_compiled", lambda name: True)

    def likeliest(*settings):
        trainer = trained(Taught(), *settings).actors["Probe"]
        distribution, _ = trainer.policy(trainer.policy.prepare(observing(-1, 1)))
        return trainer, trainer.policy.to_actions(distribution.mode().detach().numpy().T)

    return likeliest


@pytest.mark.parametrize("memory", ["null", "{cell: gru, memory_size: 8}"])
def test_a_pupil_copies_its_teacher_whatever_the_rewards(taught, memory):
    trainer, actions = taught("teacher={}", f"network_settings.memory={memory}")
    assert actions.discrete[:, 0].tolist() == [0, 2]
    assert actions.continuous[:, 0] == pytest.approx([-0.5, 0.5], abs=0.02)
    losses = trainer.statistics["Losses/Teacher Loss"]
    assert losses[-1] < losses[0] / 10


def test_rewards_take_over_as_the_teacher_fades(taught):
    trainer, actions = taught("teacher={share: 0.8, steps: 1024}")
    assert trainer.statistics["Policy/Teacher Share"] == pytest.approx([0.8, 0.6, 0.4, 0.2])
    assert actions.discrete[:, 0].tolist() == [1, 1]


def test_an_environment_with_no_scripted_player_is_refused():
    with pytest.raises(PlayfieldError, match="teacher needs a game with a scripted player, and probe has none"):
        trained(Taught(), "teacher={}")
