"""What a behavior's settings and the environment's parameters will do, in plain words."""

from collections.abc import Iterator

from playfield.config.behavior import GailSettings, LearnedSignalSettings, RewardSignalSettings
from playfield.config.parameters import CompletionCriteria, EnvironmentParameter, describe, lessons_of
from playfield.config.schema import BehaviorSettings, EvolutionSettings, NetworkSettings, PPOSettings, SACSettings

Topics = dict[str, list[str]]  # a few lines on each

_TRAINERS = {"ppo": "PPO", "a2c": "A2C", "sac": "SAC", "poca": "POCA, for groups", "evolution": "Evolution"}
_REWARDED = {
    "extrinsic": "the environment's reward",
    "gail": "GAIL",
    "curiosity": "curiosity",
    "rnd": "RND (unfamiliar observations)",
}


def explain_behavior(settings: BehaviorSettings) -> Topics:
    threaded = ". With Unity it learns while the scene plays on" if settings.threaded else ""
    topics = {
        "trainer": [f"{_TRAINERS[settings.trainer_type]}, for {counted(settings.max_steps, 'agent step')}{threaded}"],
        "updates": _updates(settings),
        "network": _network(settings.network_settings),
        "rewards": _rewards(settings),
        "cloning": _cloning(settings),
        "self-play": _self_play(settings),
        "saving": _saving(settings),
    }
    return {topic: said for topic, lines in topics.items() if (said := list(lines))}


def explain_parameter(parameter: EnvironmentParameter) -> list[str]:
    *earlier, last = lessons_of(parameter)
    if not earlier:
        return [describe(last.value)]
    lines = [f"{each.name}: {describe(each.value)}, {_until(each.completion_criteria)}" for each in earlier]
    return [*lines, f"{last.name}: {describe(last.value)}, to the end"]


def counted(number: float, noun: str) -> str:
    return f"{number:,.15g} {noun}{'' if number == 1 else 's'}"


def _updates(settings: BehaviorSettings) -> Iterator[str]:
    own, steps = settings.hyperparameters, settings.max_steps
    if isinstance(own, EvolutionSettings):
        limit = f", for at most {counted(own.generations, 'generation')}" if own.generations else ""
        yield f"{own.algorithm}: {own.population} individuals play {counted(own.episodes, 'episode')} each{limit}"
        return
    if isinstance(own, SACSettings):
        total = int(max(steps - own.buffer_init_steps, 0) // own.steps_per_update)
        start = f" from step {own.buffer_init_steps:,}" if own.buffer_init_steps else ""
        yield f"one gradient step every {counted(own.steps_per_update, 'step')}{start}: about {total:,} in all"
        saved = ", which are saved with the run" if own.save_replay_buffer else ""
        yield f"each on {own.batch_size:,} samples of the last {own.buffer_size:,} steps{saved}"
    else:
        yield from _passes(own, steps // own.buffer_size, whole=settings.trainer_type == "a2c")
    schedule = "falling to 0 by the end" if own.learning_rate_schedule == "linear" else "constant"
    yield f"learning rate {own.learning_rate:g}, {schedule}"


def _passes(own: PPOSettings, updates: int, whole: bool) -> Iterator[str]:
    epochs, size = (1, own.buffer_size) if whole else (own.num_epoch, min(own.batch_size, own.buffer_size))
    batches = own.buffer_size // size
    yield f"one every {counted(own.buffer_size, 'step')}: about {updates:,} in all"
    yield (
        f"each is {counted(epochs, 'epoch')} of {batches:,} x {size:,} samples: "
        f"about {counted(updates * epochs * batches, 'gradient step')} in all"
    )


def _network(network: NetworkSettings) -> Iterator[str]:
    widths = network.widths
    if len(set(widths)) == 1:
        layers = f"{counted(len(widths), 'layer')} of {widths[0]}"
    else:
        layers = f"layers of {', '.join(map(str, widths))}" if widths else "no hidden layer"
    encoder = "its own" if network.convolutions is not None else f"the {network.vis_encode_type}"
    vectors = "normalised" if network.normalize else "not normalised"
    yield f"{layers}; vectors are {vectors}; any images go through {encoder} encoder"
    if memory := network.memory:
        yield f"memory: {memory.cell.upper()} of {memory.width}, on sequences of {memory.sequence_length:,} steps"
    if network.deterministic:
        yield "the finished model takes its likeliest action"


def _rewards(settings: BehaviorSettings) -> Iterator[str]:
    yield from (_signal(name, signal) for name, signal in settings.reward_signals if signal)
    if not settings.reward_signals.extrinsic:
        yield "the environment's reward is not used, since extrinsic isn't among the reward_signals"


def _signal(name: str, signal: RewardSignalSettings) -> str:
    text = f"{_REWARDED[name]} x {signal.strength:g}, discounted by {signal.gamma:g}"
    if isinstance(signal, LearnedSignalSettings):
        text += f", from a network {signal.network_settings.hidden_units} wide"
    if isinstance(signal, GailSettings):
        text += f" that compares observations{' and actions' if signal.use_actions else ''} with {signal.demo_path}"
    return text


def _cloning(settings: BehaviorSettings) -> Iterator[str]:
    def span(steps: int) -> str:
        return f"fading out by step {steps:,}" if steps else "for the whole run"

    if cloning := settings.behavioral_cloning:
        yield f"copies {cloning.demo_path} at {cloning.strength:g} x the learning rate, {span(cloning.steps)}"
    if teacher := settings.teacher:
        yield f"copies the game's teacher, with a share of {teacher.share:g}, {span(teacher.steps)}"


def _self_play(settings: BehaviorSettings) -> Iterator[str]:
    if play := settings.self_play:
        yield f"a snapshot every {counted(play.save_steps, 'step')}, of which the last {play.window:,} are kept"
        yield (
            f"a new opponent every {play.swap_steps:,} of its steps: "
            f"the current policy {play.play_against_latest_model_ratio:.0%} of the time, or else a snapshot"
        )
        yield f"teams take turns to learn, for {counted(play.team_change, 'step')} each"


def _saving(settings: BehaviorSettings) -> Iterator[str]:
    kept = f"the newest {settings.keep_checkpoints:,}" if settings.keep_checkpoints > 0 else "all"
    interval = settings.checkpoint_interval
    often = f"every {counted(interval, 'step')} and at the end, keeping {kept}"
    yield (
        f"a checkpoint {often if interval < settings.max_steps else 'at the end'}; "
        f"a report every {counted(settings.summary_freq, 'step')}"
    )
    if settings.init_path:
        yield f"starts from the weights in {settings.init_path}"


def _until(criteria: CompletionCriteria | None) -> str:
    assert criteria
    episodes = counted(max(criteria.min_lesson_length, 1), "episode")
    if criteria.measure == "reward":
        return f"until {criteria.behavior}'s mean reward over {episodes} passes {criteria.threshold:g}"
    at_least = f", and at least {episodes}" if criteria.min_lesson_length else ""
    return f"until {criteria.behavior} is {100 * criteria.threshold:g}% through its steps{at_least}"
