import numpy as np
import pytest
from duels import Duel, league_for
from exports import deciding
from probes import QUICK

from playfield.config.behavior import SelfPlaySettings
from playfield.config.reading import load_config
from playfield.config.schema import NetworkSettings
from playfield.envs.catalog import open_environment
from playfield.learn.league import ELO_TAG, League
from playfield.learn.opponents import OpponentPool, elo_change
from playfield.nets.policy import Policy, PolicyDesign
from playfield.run.trainers import build_arena
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

UNLIKE = ("Cat", "Mouse")
NEVER = 10**9


def play(league, steps):
    return [league.step() for _ in range(steps)]


def first_team_wins(first, second):
    return 1


@pytest.mark.parametrize(
    ("rating", "opponent", "outcome", "change"),
    [
        (1200, 1200, 1, 0.5),
        (1200, 1200, 0, 0),
        (1600, 1200, 1, 1 / 11),
        (1600, 1200, -1, -10 / 11),
        (0, 400, 0, 9 / 22),
    ],
)
def test_elo(rating, opponent, outcome, change):
    assert elo_change(rating, opponent, outcome) == pytest.approx(change)


def test_of_like_teams_only_the_learning_one_counts_and_is_learnt_from():
    league, trainers = league_for(Duel(), team_change=96)
    episodes = play(league, 7)
    trainer = trainers["Duellist"]
    assert trainer.steps == 7 * 32
    assert [len(each["Duellist"]) for each in episodes] == [32] * 7
    rollout = trainer._rollout
    assert rollout.inputs[0][rollout.transition_rows(), 0].tolist() == [0] * 96 + [1] * 96 + [0] * 32


def test_unlike_teams_take_turns_of_their_own_lengths_and_each_change_restarts_the_games():
    env = Duel(UNLIKE)
    league, trainers = league_for(env, "behaviors.Mouse.self_play.team_change=32", team_change=96)
    turns = []
    for _ in range(9):
        turns.append(league.learning_team)
        league.step()
    assert turns == [0, 0, 0, 1, 0, 0, 0, 1, 0]
    assert (trainers["Cat"].steps, trainers["Mouse"].steps, env.resets) == (7 * 32, 2 * 32, 1 + 4)


def test_a_turn_lasts_until_an_episode_has_ended():
    league, _ = league_for(Duel(length=5), team_change=32)
    assert [league.step() and league.learning_team for _ in range(10)] == [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]


def test_a_turn_waits_for_the_longest_first_episode():
    config = load_config({"default_settings": QUICK | {"self_play": {"team_change": 1}}}, ["env_settings.seed=1"])
    env = open_environment("chase", 64, {"goal_distance": 0, "goal_radius": 3, "attacker_speed": 20, "time_limit": 5})
    league, lengths = League(env, build_arena(config, env, {})[1], lambda purpose: 1), []
    league.reset()
    while league.learning_team == 0:
        lengths += [episode.length for episode in league.step()["Attacker"]]
    assert min(lengths) < 10
    assert max(lengths) == 50


def test_no_transition_runs_across_a_change_of_teams():
    league, trainers = league_for(Duel(UNLIKE, count=8, length=2), team_change=24)
    play(league, 9)  # the cat's two turns each stop in the middle of an episode
    rollout = trainers["Cat"]._rollout
    assert len(rollout.transition_rows()) == trainers["Cat"].steps == 48
    assert rollout.links["terminal"][rollout.transition_rows()].reshape(6, 8).all(1).tolist() == [0, 1, 0, 0, 1, 0]


def test_a_side_that_has_finished_gives_up_its_turns():
    league, trainers = league_for(
        Duel(UNLIKE), "behaviors.Cat.max_steps=64", "behaviors.Mouse.max_steps=320", team_change=96
    )
    play(league, 12)
    assert [trainer.steps for trainer in trainers.values()] == [64, 320]


def test_the_pool_keeps_the_last_snapshots():
    league, trainers = league_for(Duel(), save_steps=256, window=3, team_change=NEVER)
    biases = []
    for _ in range(5):
        play(league, 8)
        biases.append(trainers["Duellist"].policy.actor.output.bias.tolist())
    assert [each.weights["actor.output.bias"].tolist() for each in league.pools["Duellist"].snapshots] == biases[2:]
    assert len(set(map(tuple, biases))) == 5


def test_opponents_change_every_swap_steps_and_are_the_latest_in_the_given_share():
    league, _ = league_for(
        Duel(count=4), swap_steps=8, save_steps=4, window=4, team_change=NEVER, play_against_latest_model_ratio=0.25
    )
    pool, fielded = league.pools["Duellist"], []
    for _ in range(800):
        league.step()
        fielded.append(pool.fielded)
    assert fielded[::2] == fielded[1::2]
    assert np.mean([each is pool.latest for each in fielded]) == pytest.approx(0.25, abs=0.06)
    assert len(set(fielded)) > 200


def test_the_learner_beats_a_snapshot_that_stays_as_it_was_and_takes_its_rating():
    env = Duel()
    league, _ = league_for(env, save_steps=NEVER, play_against_latest_model_ratio=0)
    play(league, 150)
    pool = league.pools["Duellist"]
    assert env.choices[0].mean() > 1.9
    assert 0.5 < env.choices[1].mean() < 1.5
    assert pool.latest.elo > 1300
    assert pool.latest.elo + pool.snapshots[0].elo == pytest.approx(2400)


def test_elo_follows_the_outcome_and_not_the_reward():
    env = Duel(UNLIKE, count=2, reward=lambda outcomes: -outcomes, judge=first_team_wins)
    league, trainers = league_for(env, play_against_latest_model_ratio=1, initial_elo=1000)
    league.step()
    second = 1 - 1 / (1 + 10 ** (-1 / 400))
    assert trainers["Cat"].statistics[ELO_TAG] == pytest.approx([1000.5, 1000.5 + second])
    assert league.pools["Mouse"].latest.elo == pytest.approx(999.5 - second)


def test_beating_its_own_latest_self_changes_no_rating():
    league, _ = league_for(Duel(judge=first_team_wins), play_against_latest_model_ratio=1)
    play(league, 3)
    assert league.pools["Duellist"].latest.elo == 1200


@pytest.mark.parametrize(("truncates", "outcome", "rated"), [(True, 0, 0), (True, 1, 32), (False, 0, 32)])
def test_a_time_limit_is_rated_only_if_it_has_a_winner(truncates, outcome, rated):
    league, trainers = league_for(Duel(truncates=truncates, judge=lambda *_: outcome), window=2)
    league.step()
    assert len(trainers["Duellist"].statistics[ELO_TAG]) == rated


def test_an_opponent_samples_though_its_policy_is_deterministic_outside_training():
    spec = BehaviorSpec((Sensor("team", (1,)),), ActionSpec(1))
    policy = Policy(PolicyDesign(spec, NetworkSettings(deterministic=True)))
    pool = OpponentPool(policy, SelfPlaySettings(), np.random.default_rng(0), 1)
    pool.save_if_due(0)
    pool.swap()
    assert len(np.unique(pool.act(deciding(np.zeros((8, 1), np.float32))).continuous)) > 1
