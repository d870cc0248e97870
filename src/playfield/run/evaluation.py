"""`playfield eval`: score a model, and keep its episodes as a table or a video."""

import base64
import csv as csv_module
import html
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playfield.config.reading import plain_parameters
from playfield.envs.catalog import UNITY, is_compiled, load_game, name_of, open_environment, resolve_env
from playfield.envs.environment import Environment
from playfield.envs.unity.launch import Launch, refuse_options
from playfield.formats.files import replacing, require_file_path
from playfield.formats.models import Origin
from playfield.formats.video import check_video_path, write_video
from playfield.learn.collector import Actor, Collector
from playfield.run.choosing import choose_game, model_and_game
from playfield.run.hardware import default_threads, one_torch_thread
from playfield.run.matches import Match, has_teams, match_parameters
from playfield.run.players import Player, load_player, shared_sensing
from playfield.run.scores import TEST_LEVELS, Exam, Score, unseen
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MAX_VIDEO_SECONDS = 180
_ENDING_SECONDS = 1
_MOST_EMBEDDED_BYTES = 50 * 2**20  # of a video in a notebook


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` returns. A notebook shows it as a table, with any video."""

    model: str
    env: str
    parameters: dict[str, Any]
    behaviors: dict[str, Score]
    against: str | None = None
    video: Path | None = None

    @property
    def score(self) -> Score:
        """That of the only behavior."""
        if len(self.behaviors) > 1:
            raise PlayfieldError(f"There is a score for each of {', '.join(self.behaviors)}. See `behaviors`.")
        return next(iter(self.behaviors.values()))

    def as_data(self) -> dict[str, Any]:
        behaviors = {name: score.as_data() for name, score in self.behaviors.items()}
        players = {"model": self.model} | ({"against": self.against} if self.against else {})
        return {**players, "env": self.env, "parameters": self.parameters, "behaviors": behaviors}

    def __str__(self) -> str:
        return "\n".join([f"{self._heading()}:", *(f"  {name}: {score}" for name, score in self.behaviors.items())])

    def __repr__(self) -> str:
        return f"<Evaluation {'; '.join(f'{name}: {score}' for name, score in self.behaviors.items())}>"

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{html.escape(n)}</th><td>{html.escape(str(s))}</td></tr>" for n, s in self.behaviors.items())
        return f"<p>{html.escape(self._heading())}</p><table>{''.join(rows)}</table>{_embedded(self.video)}"

    def _heading(self) -> str:
        parameters = ", ".join(f"{name}={value}" for name, value in reversed(self.parameters.items()))
        players = " against ".join(filter(None, [self.model, self.against]))
        return f"{players} on {self.env}" + (f" ({parameters})" if parameters else "")


def _embedded(video: Path | None) -> str:
    if not (video and video.is_file()):
        return ""
    if video.stat().st_size > _MOST_EMBEDDED_BYTES:
        return f"<p>The video is too large to show here: {html.escape(str(video))}</p>"
    kind, content = video.suffix.lower()[1:], base64.b64encode(video.read_bytes()).decode()
    if kind == "mp4":
        return f'<video controls loop muted width="640" src="data:video/mp4;base64,{content}"></video>'
    return f'<img alt="An episode" width="640" src="data:image/{html.escape(kind)};base64,{content}">'


def evaluate(
    model: str | os.PathLike[str] | type,
    *,
    env: object = None,
    episodes: int = 100,
    seed: int = 0,
    parameters: Mapping[str, Any] | None = None,
    deterministic: bool = False,
    video: str | os.PathLike[str] | None = None,
    csv: str | os.PathLike[str] | None = None,
    against: str | os.PathLike[str] | None = None,
    behavior: str | None = None,
    unity: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Play `episodes` with any MODEL that the command takes, sampling actions unless `deterministic`.

    By default it plays the model's own game with the config's `test` parameters, on levels that neither training nor
    the held-out sets saw. `video` shows one more episode, from the first one's start.

    With `against`, the model plays the team of `behavior`, and that other MODEL plays the rest. `unity` holds
    Unity's flags, such as `{"time_scale": 1}`.
    """
    model, env = model_and_game(model, None if env is None else name_of(env))
    player = load_player(model)
    opponent = None if against is None else load_player(model_and_game(against, None)[0])
    if behavior is not None and opponent is None:
        raise PlayfieldError("--behavior chooses a side in a match. Name the other side's model with --against.")
    named, build = (None, None) if env is None else resolve_env(env)
    env, origin = choose_game(opponent if opponent and opponent.origin and not player.origin else player, named)
    changes = (match_parameters(env) if opponent else {}) | plain_parameters(parameters)
    parameters = parameters_to_test(env, origin, changes, episodes)
    if env != UNITY:
        refuse_options(env, unity or {})
    if video is not None:
        check_video(Path(video), env, parameters)
    if csv is not None:
        require_file_path(Path(csv))

    threads, sensing = default_threads(), shared_sensing(filter(None, [player, opponent]))
    with one_torch_thread():
        if env == UNITY:
            from playfield.run.unity_exam import examine_in_unity

            launch = Launch.of(build, unity or {}, seed)
            scores = examine_in_unity(launch, parameters, episodes, player, opponent, behavior, deterministic)
        elif opponent:
            side = behavior or _side_of(player, opponent, env, parameters)
            match = Match(env, parameters, episodes, seed, threads, side, sensing)
            with match.env:
                scores = match.scores(player, opponent, deterministic)
        else:
            exam = Exam(env, parameters, episodes, seed, threads, sensing=sensing)
            with exam.env:
                scores = exam.play(player.actors(exam.env, seed, deterministic, threads))
        rival, filmed = opponent.name if opponent else None, None if video is None else Path(video)
        evaluation = Evaluation(player.name, build or env, parameters, scores, rival, filmed)
        if csv is not None:
            _write_table(Path(csv), evaluation)
        if video is not None:
            with open_environment(env, 1, parameters, sensing, drawn=True) as whole:
                game = match.split(whole) if opponent else whole
                actors = (
                    match.cast(game, player, opponent, deterministic)
                    if opponent
                    else player.actors(game, seed, deterministic)
                )
                write_video(Path(video), film(game, actors, seed), game.frames_per_second)
    return evaluation


def _side_of(player: Player, opponent: Player, env: str, parameters: Mapping[str, Any]) -> str | None:
    """The behavior that `player` plays, where the game or the models leave no choice."""
    if not has_teams(env, parameters):
        return None
    with open_environment(env, 1, parameters) as game:
        behaviors = list(game.behaviors)
    own = [name for name in behaviors if name in player.behaviors]
    left = [name for name in behaviors if name not in opponent.behaviors]
    for choices in (behaviors, own, left):
        if len(choices) == 1:
            return choices[0]
    raise PlayfieldError(f"Say which side {player.name} plays, with --behavior {' or '.join(behaviors)}.")


def parameters_to_test(env: str, origin: Origin | None, changes: dict[str, Any], episodes: int) -> dict[str, Any]:
    """A model's own, on the test levels, changed as its config's `test` says and then by `changes`."""
    trained, tested = (origin.parameters, origin.test_parameters) if origin else ({}, {})
    return unseen(env, trained, tested | changes, TEST_LEVELS, episodes)


def check_video(path: Path, env: str, parameters: Mapping[str, Any]) -> None:
    """Raise now what recording would raise after long work."""
    check_video_path(path)
    if is_compiled(env):
        load_game(env, parameters).require_picture()
    else:  # Gymnasium's often need another package
        with open_environment(env, 1, parameters, drawn=True) as game:
            game.reset(0)
            game.render()


def film(
    env: Environment,
    actors: Mapping[str, Actor],
    seed: int,
    seconds: float = MAX_VIDEO_SECONDS,
    size: tuple[int, int] = (960, 540),
    stride: int = 1,
) -> Iterator[Array]:
    """A picture for every `stride` frames of the first episode, skipped ones too. Its ending is held for a moment."""
    collector = Collector(env, actors)
    collector.reset(seed)
    for step in range(round(seconds * env.steps_per_second)):
        frame = step * env.frame_skip
        if frame % stride == 0:
            yield env.render(*size)
        collector.step()
        yield from env.render_skipped(*size)[-(frame + 1) % stride :: stride]
        ended = [tracker.take() for tracker in collector.episodes.values()]
        if any(ended) and not env.goes_on:
            if (ending := env.render_ending(*size)) is not None:
                yield from [ending] * math.ceil(_ENDING_SECONDS * env.frames_per_second / stride)
            return


def _write_table(path: Path, evaluation: Evaluation) -> None:
    rows = [
        {"behavior": behavior, "episode": number, "reward": e.reward, "length": e.length, **e.measures}
        for behavior, score in evaluation.behaviors.items()
        for number, e in enumerate(score.episodes)
    ]
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv_module.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
