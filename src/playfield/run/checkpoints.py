"""A run's checkpoint: all that its trainers, games and records need to go on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from playfield.config.schema import Config, Sensing
from playfield.formats.archive import CHECKPOINT, Tree, load_archive, save_archive
from playfield.learn.curriculum import Syllabus
from playfield.learn.trainer import Arena, Trainer
from playfield.nets.policy import PolicyDesign
from playfield.run.folder import RunFolder
from playfield.run.journal import Journal
from playfield.run.own_encoders import require_same_encoder
from playfield.run.shelf import ModelShelf, write_status
from playfield.run.starting import require_same_sensing, require_same_shape, shape_of
from playfield.spec.comparison import require_same_spec
from playfield.spec.errors import PlayfieldError

_ALIKE = {"a2c": "ppo"}  # trainers that can go on from each other's checkpoints


@dataclass
class Pupil:
    """A behavior's trainer, and what is kept about it."""

    trainer: Trainer
    journal: Journal
    shelf: ModelShelf
    held_out_reward: float | None = None
    examined_at: int = -1


class Checkpoint:
    def __init__(self, config: Config, folder: RunFolder, arena: Arena, syllabus: Syllabus) -> None:
        self._config, self._folder, self._arena, self._syllabus = config, folder, arena, syllabus
        self._saved: Tree = {}
        self.absent: dict[str, Tree] = {}  # behaviors that a remote game has yet to show again, as they were saved

    def save(self, pupils: Mapping[str, Pupil], exact: bool) -> None:
        """`exact` is false if the games stopped in the middle of a step."""
        collector = self._arena.snapshot_games() if exact else None
        behaviors = {
            name: {
                "trainer_type": pupil.trainer.settings.trainer_type,
                "trainer": pupil.trainer.snapshot(with_rollout=collector is not None),
                "journal": pupil.journal.snapshot(),
                "shelf": pupil.shelf.status(),
            }
            for name, pupil in pupils.items()
        }
        content = {
            "parameters": self._config.game.parameters,
            "sensing": self._config.game.sensing.model_dump(),
            "judge": self._judge(),
            "collector": collector,
            "behaviors": self.absent | behaviors,
            "self_play": self._arena.snapshot(),
            "lessons": self._syllabus.snapshot(),
        }
        save_archive(self._folder.checkpoint, CHECKPOINT, content)
        shelves = {name: pupil.shelf for name, pupil in pupils.items()}
        absent = {name: own["shelf"] for name, own in self.absent.items()}
        write_status(self._folder, shelves, self._arena.ratings, self._syllabus.numbers, absent)

    def restore(self, pupils: Mapping[str, Pupil]) -> bool:
        """Returns whether the games too are as they were. Otherwise their unfinished episodes are dropped."""
        saved = load_archive(self._folder.checkpoint, CHECKPOINT)
        with self._blaming():
            behaviors, collector = dict(saved.pop("behaviors")), saved.pop("collector")
            self._saved, trainers = saved, {name: behaviors[name]["trainer"] for name in pupils}
            for name, pupil in pupils.items():
                self._restore(pupil, behaviors.pop(name))
            self.absent = behaviors if not pupils else {}
            if "lessons" in saved:
                self._syllabus.restore(saved["lessons"])
            same_game = collector is not None and saved["parameters"] == self._config.game.parameters
            same_sides = self._arena.restore(saved.pop("self_play", None))
            return same_sides and same_game and self._arena.restore_games(collector, trainers)

    def restore_latecomer(self, name: str, pupil: Pupil) -> None:
        if name in self.absent:
            with self._blaming():
                self._restore(pupil, self.absent[name])
            del self.absent[name]

    def _restore(self, pupil: Pupil, own: Tree) -> None:
        path, trainer = self._folder.path, pupil.trainer
        design, wanted = PolicyDesign.from_data(own["trainer"]["design"]), trainer.policy.design
        kinds = own.get("trainer_type", "ppo" if design.signals else "evolution"), trainer.settings.trainer_type
        if len({_ALIKE.get(kind, kind) for kind in kinds}) > 1:
            raise PlayfieldError(f"{path} has another trainer_type. Use --initialize-from instead.")
        require_same_sensing(Sensing(**self._saved.get("sensing", {})), self._config.game.sensing, path)
        require_same_spec(design.spec, wanted.spec, str(path), self._arena.env.name)
        require_same_encoder(design, wanted, path)
        require_same_shape(design, shape_of(wanted), path)
        signals = {name for name, signal in trainer.settings.reward_signals if signal}
        if design.signals != wanted.signals or set(own["trainer"].get("signals", signals)) != signals:
            raise PlayfieldError(f"{path} has other reward signals. Use --initialize-from instead.")
        trainer.restore(own["trainer"])
        pupil.journal.restore(own["journal"], trainer.steps)
        pupil.shelf.restore(own["shelf"], same_judge=self._saved["judge"] == self._judge())

    def _judge(self) -> Tree:
        """What the best model's score depends on."""
        game = self._config.game
        return {
            "parameters": game.parameters,
            "set": next((each.model_dump() for each in game.held_out.values()), None),
        }

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
            path = self._folder.checkpoint
            raise PlayfieldError(f"{path} doesn't fit this config, or is damaged: {error}") from error
