"""The protocol, call by call."""

import math
import struct
from uuid import UUID

import numpy as np
import players
import pytest
from players import agent

from playfield import OutgoingMessage, PlayfieldError, SideChannel
from playfield.envs.environment import StoppedError
from playfield.envs.unity.channels import STATISTICS
from playfield.formats.messages import RESET, STEP, STOP, Envelope
from playfield.formats.side_channels import frame, frames_in
from playfield.spec.steps import Actions, Statistic


@pytest.fixture
def unity(monkeypatch):
    with players.puppet(monkeypatch) as puppet:
        yield puppet


def numbered(step):
    """Actions that say which observation they answer."""
    values = step.decisions.observations[0][:, :1]
    return Actions(values.copy(), np.ones((len(values), 1), np.int64))


def sent(orders):
    return {each.name: [action.continuous[0] for action in each.actions.each] for each in orders.behaviors}


def test_the_first_orders_reset_the_scene_and_already_hold_its_parameters(unity):
    unity.env.set_parameters({"gravity": 2.5})
    orders = unity.connect()
    payloads = [message.buffer for _, message in frames_in(orders.side_channels)]
    assert orders.command == RESET
    assert struct.pack("<if", 2, 20.0) in payloads  # the time scale
    assert payloads[-1] == struct.pack("<i7sif", 7, b"gravity", 0, 2.5)


def test_teams_share_a_batch_and_each_gets_its_own_actions_in_order_without_the_ended(unity):
    unity.connect()
    steps = unity.report(A=[agent(5, 0.5), agent(-9, 0.25)], A_1=[agent(2, 0.75)])
    assert steps["A"].decisions.teams.tolist() == [0, 0, 1]
    assert sent(unity.orders_after({"A": numbered(steps["A"])})) == {"A?team=0": [0.5, 0.25], "A?team=1": [0.75]}

    steps = unity.report(A=[agent(-9, 1.0, done=True, reward=-2.0), agent(5, 0.125)], A_1=[])
    assert (steps["A"].endings.agents.tolist(), steps["A"].endings.outcomes.tolist()) == ([1], [-1])
    assert sent(unity.orders_after({"A": numbered(steps["A"])})) == {"A?team=0": [0.125]}


def test_an_agent_may_end_twice_and_begin_again_in_one_call_and_one_that_never_acted_has_no_ending(unity):
    unity.connect()
    unity.orders_after({"A": numbered(unity.report(A=[agent(1)])["A"])})
    ends = [agent(1, 0.5, done=True, max_step_reached=True, reward=3.0), agent(1, done=True), agent(7, done=True)]
    decisions, endings = unity.report(A=[agent(1, 0.25), *ends])["A"]
    assert (endings.rewards.tolist(), endings.truncated.tolist(), endings.outcomes.tolist()) == ([3], [True], [0])
    assert (endings.observations[0].tolist(), decisions.observations[0].tolist()) == ([[0.5]], [[0.25]])


def test_a_call_with_only_endings_still_gets_orders(unity):
    unity.connect()
    unity.orders_after({"A": numbered(unity.report(A=[agent(1)])["A"])})
    assert not unity.report(A=[agent(1, done=True)])["A"].decisions
    unity.env.step({})
    assert unity.waiting.result().input.HasField("orders")


def test_agent_numbers_stay_small_however_many_ids_come_and_go(unity):
    unity.connect()
    for number in range(1000, 1020):
        step = unity.report(A=[agent(number - 1, done=True), agent(number)])["A"]
        unity.orders_after({"A": numbered(step)})
    assert step.decisions.agents.tolist() == [0]


def test_masks_are_turned_round_and_one_of_the_wrong_length_allows_everything(unity):
    unity.connect()
    steps = unity.report(A=[agent(1, forbidden=[True, False]), agent(2), agent(3, forbidden=[True])])
    assert steps["A"].decisions.masks.tolist() == [[False, True], [True, True], [True, True]]


def test_a_player_before_hybrid_actions_gets_the_old_field(unity):
    unity.connect("1.0.0")
    orders = unity.orders_after({"A": numbered(unity.report(A=[agent(1, 0.5)])["A"])})
    assert orders.behaviors[0].actions.each[0].old_actions == [0.5, 1.0]


def test_a_report_that_crosses_a_reset_is_dropped_but_its_behavior_is_remembered(unity):
    unity.connect()
    assert unity.orders_after({"A": numbered(unity.report(A=[agent(1)])["A"])}).command == STEP
    unity.env.reset(0)
    brain = {"brain_name": "B?team=0", "action_spec": {"continuous": 3}}
    report = {"behaviors": [{"name": "B?team=0", "agents": {"each": [agent(2)]}}]}
    assert unity.answer_to(unity.say(introduction={"brains": [brain]}, report=report)).input.orders.command == RESET
    unity.say(report=report)
    while not (steps := unity.env.step({})):
        pass
    assert (list(steps), unity.env.behaviors["B"].actions.continuous) == (["B"], 3)


def test_new_behaviors_and_teams_are_revisions_and_an_editor_that_is_back_is_a_loss(unity):
    unity.connect()
    revisions = []
    for agents in ({"A": [agent(1)]}, {"A": [agent(2)]}, {"B": [agent(3)]}, {"A_1": [agent(4)]}):
        steps = unity.report(**agents)
        revisions.append(unity.env.revision)
        unity.orders_after({name: numbered(step) for name, step in steps.items()})
    unity.connect()
    assert (revisions, unity.env.losses) == ([1, 1, 2, 3], 1)
    assert unity.env.teams("A") == [0, 1]


def test_leaving_play_mode_is_told_apart_from_failures(unity):
    unity.connect()
    with pytest.raises(StoppedError):
        unity.answer_to(unity.call(Envelope(header={"status": STOP}).SerializeToString()))


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"A": [agent(1), agent(42, math.inf)]}, "inf as value 0 of the sensor 'eyes' for agent 42 of A"),
        ({"A": [agent(-7, group_reward=math.nan)]}, "nan as a reward for agent -7 of A"),
        ({"A": [agent(1), agent(2, size=3)]}, r"don't fit A \(.*shape \[1\] has 3 values"),
        ({"A": [agent(1), {"id": 2}]}, "had 1 sensors, and another doesn't"),
        ({"A": [{"id": 2}]}, "A has no observations"),
        ({"A": [agent(1), agent(1)]}, "asked twice for one agent of A"),
        ({"A": [agent(1)], "A_1": [agent(2, size=2)]}, r"A\?team=1 doesn't fit the rest of A"),
        ({"A": [agent(1)], "side_channels": b"short"}, "side-channel data is cut short"),
    ],
)
def test_a_report_that_makes_no_sense_is_named(unity, agents, message):
    unity.connect()
    with pytest.raises(PlayfieldError, match=message):
        unity.report(**agents)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xff\xff\xff", "makes no sense"),
        (Envelope(output={"introduction": {"protocol": "0.16.0"}}).SerializeToString(), "speaks protocol 0.16.0"),
        (Envelope(output={"introduction": {"protocol": "API-13"}}).SerializeToString(), "speaks protocol API-13"),
    ],
)
def test_a_caller_that_speaks_another_language_is_named(unity, content, message):
    with pytest.raises(PlayfieldError, match=message):
        unity.answer_to(unity.call(content))


def test_a_report_may_be_larger_than_grpcs_usual_limit(unity):
    unity.connect()
    assert unity.report(A=[agent(1, size=1_500_000)])["A"].decisions.observations[0].shape == (1, 1_500_000)


def test_statistics_are_kept_and_a_channel_that_nobody_reads_is_mentioned_once(unity, caplog):
    unity.connect()
    data = frame(STATISTICS, struct.pack("<i4sfi", 4, b"Laps", 1.5, 2)) + frame(UUID(int=9), b"x") * 2
    unity.report(data, A=[agent(1)])
    assert unity.env.take_statistics() == [Statistic("Laps", 1.5, "sum")]
    assert caplog.text.count(str(UUID(int=9))) == 1


def test_a_users_channel_sends_and_receives(monkeypatch):
    class Notes(SideChannel):
        def on_message_received(self, msg):
            self.heard = msg.read_string(), msg.read_float32_list(), msg.read_bool(), msg.read_int32(7)

    notes, message = Notes(UUID("621f0a70-4f87-11ea-a6bf-784f4387d1f7")), OutgoingMessage()
    message.write_string("hi")
    message.write_float32_list([0.5])
    message.write_bool(True)
    notes.queue_message_to_send(message)
    wire = bytes.fromhex("700a1f62874fea11a6bf784f4387d1f7 0f000000 02000000 6869 01000000 0000003f 01")
    with players.puppet(monkeypatch, side_channels=[notes]) as unity:
        assert unity.connect().side_channels.endswith(wire)
        unity.report(wire, A=[agent(1)])
    assert notes.heard == ("hi", [0.5], True, 7)
