"""Workers on threads, joined by gloo, against one trainer that has all their games."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from playfield.config.reading import load_config
from playfield.envs.environment import Environment
from playfield.learn import muon
from playfield.learn.league import League
from playfield.learn.peers import PeerLostError, Peers
from playfield.learn.shared_league import SharedLeague
from playfield.learn.updates import ClippedUpdate
from playfield.nets.normalizer import Normalizer
from playfield.run import trainers
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions, Decisions, Endings, Step

SPEC = BehaviorSpec((Sensor("vector", (3,)),), ActionSpec(1, (3,)))
GAMES, BUFFER = 6, 96


def together(count, work):
    store = torch.distributed.HashStore()

    def run(rank):
        peers = Peers(store, rank, count, "127.0.0.1")
        try:
            return work(peers)
        finally:
            peers.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


class Tape(Environment):
    """What game g shows and pays at step t is fixed, and so is its noise. Behavior B decides on every third step."""

    name = "tape"

    def __init__(self, games, behaviors="A"):
        self.games, self.behaviors = np.array(games), dict.fromkeys(behaviors, SPEC)
        self.tape = np.random.default_rng(0).normal(2, 3, (200, GAMES, 6)).astype(np.float32)

    def reset(self, seed):
        self.time = -1
        return self.step({})

    def step(self, actions):
        self.time += 1
        now, agents = self.tape[self.time, self.games], np.arange(len(self.games))
        over = np.flatnonzero((self.time % (5 + self.games) == 0) & (self.time > 0))
        endings = Endings(agents=over, observations=(now[over, 1:4],), rewards=now[over, 3], truncated=over < 0)
        step = Step(Decisions(agents=agents, observations=(now[:, :3],), rewards=now[:, 3]), endings or None)
        return {name: step if name == "A" else Step(step.decisions) for name in self.behaviors if self._decides(name)}

    def noise(self, agents):
        now = self.tape[self.time, self.games[agents]]
        return np.stack([now[:, 4] / 4, now[:, 5] % 1], 1).astype(np.float32)

    def _decides(self, name):
        return name == "A" or self.time % 3 == 0


def learners(env, settings):
    document = {"default_settings": {"network_settings": {"hidden_units": 16, "normalize": True}}}
    sizes = [f"hyperparameters.buffer_size={BUFFER}", f"hyperparameters.batch_size={BUFFER}"]
    config = load_config(document, [*sizes, "env_settings.seed=1", "torch_settings.device=cpu", *settings])
    built = trainers.build_learners(config, env, list(env.behaviors), {})
    for each in built.values():
        each._explorer.noise.draw = env.noise
    return built


def alone(settings, steps, behaviors="A"):
    env = Tape(range(GAMES), behaviors)
    league = League(env, built := learners(env, settings), len)
    league.reset()
    for _ in range(steps):
        league.step()
    return built


def shared(settings, shares, steps, behaviors="A"):
    envs = [Tape(games, behaviors) for games in shares]
    built = [learners(env, settings) for env in envs]

    def work(peers):
        league = SharedLeague(envs[peers.rank], built[peers.rank], len, peers)
        league.reset()
        while envs[peers.rank].time < steps:
            league.play_round()

    together(len(shares), work)
    assert {env.time for env in envs} == {steps}
    return built


def numbers(tree, path=""):
    """The weights, moments and statistics of a trainer's snapshot."""
    if isinstance(tree, dict):
        parts = (numbers(each, f"{path}/{key}") for key, each in tree.items() if key not in ("random", "design"))
        return {key: value for part in parts for key, value in part.items()}
    return {} if tree is None else {path: np.asarray(tree, np.float64)}


def assert_same_learning(workers, one, untrained):
    for name, trainer in one.items():
        first, *others = (numbers(each[name].snapshot(False)) for each in workers)
        wanted, start = numbers(trainer.snapshot(False)), numbers(untrained[name].snapshot(False))
        for other in others:
            np.testing.assert_equal(other, first)
        assert first.keys() == wanted.keys()
        for key in wanted.keys() - {"/steps"}:
            moved = np.linalg.norm(wanted[key] - start[key])
            assert np.linalg.norm(first[key] - wanted[key]) <= 2e-3 * moved + 1e-7, key
        assert first["/steps"] == trainer.updated_at > 0


MUON = ["hyperparameters.optimizer=muon", "hyperparameters.max_grad_norm=0.1", "hyperparameters.scale_rewards=true"]
MEMORY = ["network_settings.memory={memory_size: 8, sequence_length: 4}"]
SIGNALS = [f"reward_signals.{name}={{strength: 0.5, batch_size: null}}" for name in ("curiosity", "rnd")]


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        (MUON, [[0, 1, 2], [3, 4, 5]]),
        (["trainer_type=a2c"], [[0], [1, 2], [3, 4, 5]]),
        pytest.param(MEMORY, [[0, 1], [2, 3, 4, 5]], marks=pytest.mark.slow),
        pytest.param(SIGNALS, [[0, 1], [2, 3, 4, 5]], marks=pytest.mark.slow),
    ],
    ids=["muon", "a2c", "memory", "signals"],
)
def test_workers_make_the_updates_of_one_on_the_joined_batch(settings, shares, monkeypatch):
    monkeypatch.setattr(muon, "_WORTH_SHARING", 0)
    assert_same_learning(shared(settings, shares, 32), alone(settings, 32), alone(settings, 0))


def test_each_minibatch_is_the_union_of_the_workers_shares(monkeypatch):
    settings, shares, dealt = ["hyperparameters.batch_size=24"], [[0, 1], [2, 3, 4, 5]], {}
    deal = ClippedUpdate._minibatches

    def noted(update, sequences):
        minibatches = deal(update, sequences)
        dealt[update._optimizer.peers.rank] = [np.searchsorted(sequences.rows, each) for each in minibatches]
        return minibatches

    def joined(_, sequences):
        def place(rank, own):  # transitions are in order of step, and then of game
            return own // len(shares[rank]) * GAMES + shares[rank][0] + own % len(shares[rank])

        return [sequences.rows[np.r_[place(0, a), place(1, b)]] for a, b in zip(dealt[0], dealt[1], strict=True)]

    monkeypatch.setattr(ClippedUpdate, "_minibatches", noted)
    workers = shared(settings, shares, 16)
    assert [[len(each) for each in dealt[rank]] for rank in (0, 1)] == [[8] * 12, [16] * 12]
    monkeypatch.setattr(ClippedUpdate, "_minibatches", joined)
    assert_same_learning(workers, alone(settings, 16), alone(settings, 0))


def test_behaviors_that_decide_at_different_rates_each_learn_when_their_buffer_is_full():
    workers = shared([], [[0, 1], [2, 3, 4, 5]], 48, "AB")
    assert {name: each.steps for name, each in workers[0].items()} == {"A": 3 * BUFFER, "B": BUFFER}
    assert_same_learning(workers, alone([], 48, "AB"), alone([], 0, "AB"))


@pytest.mark.slow
def test_imitation_with_memory_and_uneven_rollouts_keeps_the_workers_alike(monkeypatch):
    random, done = np.random.default_rng(1), np.arange(40) % 10 == 9
    actions = Actions(random.uniform(-1, 1, (40, 1)).astype(np.float32), random.integers(0, 3, (40, 1)))
    records = {"agents": np.zeros(40, int), "masks": None, "rewards": np.zeros(40, np.float32), "actions": actions}
    seen = [random.normal(size=(40, 3)).astype(np.float32)]
    demonstration = Demonstration.from_records("A", SPEC, observations=seen, done=done, cut_short=done, **records)
    monkeypatch.setattr(trainers, "_demonstration", lambda *_: demonstration)
    imitating = ["behavioral_cloning={demo_path: d}", "reward_signals.gail={demo_path: d, use_vail: true}"]
    settings = [*MEMORY, *imitating, "hyperparameters.batch_size=16"]
    first, second = (each["A"] for each in shared(settings, [[0], [1, 2, 3, 4, 5]], 32))
    np.testing.assert_equal(numbers(first.snapshot(False)), numbers(second.snapshot(False)))
    assert {"Losses/GAIL Loss", "Losses/Pretraining Loss"} <= first.statistics.keys()


def test_a_shared_normaliser_takes_in_everyones_values_even_if_some_have_none():
    values, one = torch.tensor(np.random.default_rng(0).normal(50, 2, (9, 2)), dtype=torch.float32), Normalizer(2)
    one.update(values)

    def work(peers):
        peers.share_normalizers(own := Normalizer(2))
        own.update(values[:0])
        own.update(values.split([2, 0, 7])[peers.rank])
        return own

    for own in together(3, work):
        torch.testing.assert_close(own.state_dict(), one.state_dict())


def test_a_peer_that_leaves_is_noticed():
    with pytest.raises(PeerLostError):
        together(2, lambda peers: peers.rank or peers.table([1]))


def test_muons_matrices_are_dealt_out_by_their_cost():
    shapes = [torch.Size(each) for each in ([384, 128], [32, 48], [128, 800], [384, 128])]
    assert muon.deal_matrices(shapes, 2) == {0: [2, 1], 1: [0, 3]}
    assert muon.deal_matrices(shapes[1:2], 2) == muon.deal_matrices(shapes, 1) == {}
