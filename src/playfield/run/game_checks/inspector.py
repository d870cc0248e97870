"""Step a batch, and look at all that each step wrote."""

import linecache
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from playfield.envs.compiled import plain_fields
from playfield.kit.batch import GameBatch
from playfield.kit.loops import Buffers
from playfield.kit.mistakes import Place, place_of
from playfield.kit.plain import plain
from playfield.run.game_checks.findings import Findings
from playfield.run.game_checks.replay import line_in_call, line_in_step, quietly
from playfield.spec.behavior import Sensor
from playfield.spec.steps import Array

_SLACK = 1e-4  # of a bound, for rounding
_CAUSES = "Look for a division by zero, or the root or logarithm of a negative number."


class Inspector:
    def __init__(self, batch: GameBatch, findings: Findings) -> None:
        self.batch, self._findings = batch, findings
        self.samples: list[Array] = []  # states, each as an array of one
        self.has_rewarded = False
        self._columns = [self._columns_of(player) for player in range(len(batch.game.players))]
        shape = batch.buffers.observations[:, :1].shape
        self._low, self._high = np.full(shape, -np.inf, np.float32), np.full(shape, np.inf, np.float32)
        for player, columns in enumerate(self._columns):
            for column, (sensor, _) in columns.items():
                self._low[player, 0, column], self._high[player, 0, column] = _bounds(sensor)
        self._was_set = np.zeros(shape, bool)
        self._floats = [(name, each) for name, each in _fields(batch.buffers).items() if each.dtype.kind == "f"]

    def step(self, thoroughly: bool = True) -> None:
        """`thoroughly` also looks through the state, which takes longer than the step."""
        buffers = self.batch.buffers
        self._before = buffers.states.view(np.uint8).copy().view(buffers.states.dtype), buffers.statuses.copy()
        has_ended = self.batch.step()
        self.has_rewarded |= bool(buffers.rewards.any())
        for name, values in self._floats if thoroughly else ():
            if not np.isfinite(values).all():
                self._inspect_state(name, values)
        if not np.isfinite(buffers.rewards).all() and self._findings.is_new("not finite"):
            player, instance = np.argwhere(~np.isfinite(buffers.rewards))[0]
            place = self._line(instance, lambda own: not np.isfinite(own.rewards[player, instance]))
            self._findings.error(place, f"A reward becomes {buffers.rewards[player, instance]}. {_CAUSES}")
        self._inspect_observations(buffers.observations, np.arange(self.batch.count))
        if has_ended:
            ended = self.batch.ended()
            self._inspect_observations(buffers.final_observations[:, ended], ended)

    def inspect_script(self) -> None:
        """The actions that the batch holds are the script's."""
        batch = self.batch
        for player, actions in enumerate(batch.buffers.actions):
            spec = batch.behaviors[batch.game.players[player].behavior].actions
            values, choices = actions[:, : spec.continuous], actions[:, spec.continuous : spec.parts]
            is_wrong = np.hstack(
                [~np.isfinite(values), (choices < 0) | (choices >= spec.branches) | (choices % 1 != 0)]
            )
            if is_wrong.any() and self._findings.is_new("script"):
                instance, part = np.argwhere(is_wrong)[0]
                allowed = "-1 to 1" if part < spec.continuous else f"0 to {spec.branches[part - spec.continuous] - 1}"
                problem = f"`script` sets action[{part}] to {actions[instance, part]:g}, which takes {allowed}."
                self._findings.error(self._script_line(player, instance, part), problem)

    def report_unwritten(self) -> None:
        """A value that was always 0 may have been written so, which only plain Python can tell."""
        game = self.batch.game
        for player, columns in enumerate(self._columns):
            zeros = [each for column, each in columns.items() if not self._was_set[player, 0, column]]
            frame = np.full(self.batch.buffers.frames.shape[1], np.nan, np.float32)
            for state in self.samples if zeros else ():
                with quietly():
                    game.observe(*plain((state.copy()[0], self.batch.world, player, frame)))
            if unwritten := [str(index) for _, index in zeros if np.isnan(frame[index])]:
                listed = ", ".join(unwritten[:8]) + (f" and {len(unwritten) - 8} more" if unwritten[8:] else "")
                problem = (
                    f"`observe` never gave frame[{listed}] a value. Write into `frame`, or make the sensor smaller."
                )
                report = self._findings.error if len(unwritten) == len(columns) else self._findings.warn
                if self._findings.is_new(problem):
                    report(place_of(game.observe), problem)

    def _columns_of(self, player: int) -> dict[int, tuple[Sensor, int]]:
        """For each column of the newest frame in its observations: the sensor, and the index in `frame`."""
        columns: dict[int, tuple[Sensor, int]] = {}
        end = 0
        for sensor in self.batch.behaviors[self.batch.game.players[player].behavior].sensors:
            if sensor.kind != "image":
                size, end, first = sensor.size // sensor.stack, end + sensor.size, len(columns)
                columns |= {end - size + index: (sensor, first + index) for index in range(size)}
        return columns

    def _inspect_state(self, name: str, values: Array) -> None:
        def line_of(is_wrong: Callable[[Array], Array]) -> Place | None:
            instance = int(np.argwhere(is_wrong(values))[0, 0])
            return line_in_step(
                self.batch, *self._before, instance, lambda own: is_wrong(_fields(own)[name][instance]).any()
            )

        if np.isnan(values).any() and self._findings.is_new("not finite"):
            self._findings.error(
                line_of(np.isnan) or place_of(self.batch.game.step), f"`{name}` becomes NaN. {_CAUSES}"
            )
        elif np.isinf(values).any() and self._findings.is_new(f"infinite {name}"):
            place = line_of(np.isinf)
            if place and not re.search(r"\binf\b", linecache.getline(*place)):  # as for the nearest of nothing
                self._findings.warn(place, f"`{name}` becomes infinite. {_CAUSES}")

    def _inspect_observations(self, values: Array, instances: Array) -> None:
        self._was_set |= values.any(axis=1, keepdims=True)
        is_finite = np.isfinite(values)
        if not is_finite.all():
            if self._findings.is_new("not finite"):
                player, row, column = np.argwhere(~is_finite)[0]
                index = self._columns[player][column][1]
                place = self._line(instances[row], lambda own: not np.isfinite(own.frames[instances[row], index]))
                self._findings.error(place, f"frame[{index}] becomes {values[player, row, column]}. {_CAUSES}")
        elif (is_outside := (values < self._low) | (values > self._high)).any():
            player, row, column = np.argwhere(is_outside)[0]
            sensor, index = self._columns[player][column]
            if self._findings.is_new(f"bounds of {sensor.name}"):
                value, instance = values[player, row, column], instances[row]
                place = self._line(instance, lambda own: np.isclose(own.frames[instance, index], value, rtol=1e-3))
                bounds = f"Sensor '{sensor.name}' is declared to stay within {sensor.low:g} to {sensor.high:g}"
                self._findings.error(place, f"frame[{index}] becomes {value:g}. {bounds}.")

    def _line(self, instance: int, happened: Callable[[Buffers], Any]) -> Place | None:
        return line_in_step(self.batch, *self._before, int(instance), happened) or place_of(self.batch.game.step)

    def _script_line(self, player: int, instance: int, part: int) -> Place | None:
        batch, wrong = self.batch, self.batch.buffers.actions[player, instance]
        action = np.zeros_like(wrong)
        arguments = batch.buffers.states[instance].copy(), batch.world, player, action
        found = line_in_call(
            batch.game.script, arguments, lambda: np.isclose(action[part], wrong[part], equal_nan=True)
        )
        return found or place_of(batch.game.script)


def _fields(buffers: Buffers) -> dict[str, Array]:
    return dict(plain_fields("state", buffers.states))


def _bounds(sensor: Sensor) -> tuple[float, float]:
    return sensor.low - _SLACK * max(abs(sensor.low), 1), sensor.high + _SLACK * max(abs(sensor.high), 1)
