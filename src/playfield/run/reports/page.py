"""Lay a report out as one HTML page, with its charts and clips inside it."""

import base64
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2

from playfield import __version__
from playfield.envs.catalog import portable
from playfield.run.charts import COLOURS, Line, line_chart, rating_lines, win_rate_colour
from playfield.run.players import Player
from playfield.run.reports import clips
from playfield.run.reports.curves import Band, Chart, learning_curves
from playfield.run.reports.evaluations import REWARD, Comparison
from playfield.run.reports.generations import generation_curves
from playfield.run.reports.intervals import Estimate
from playfield.run.stored import short_count

if TYPE_CHECKING:
    from playfield.run.reports.findings import Findings, Report


class _Scale(NamedTuple):
    """Several groups' rewards, side by side."""

    rows: list[tuple[Findings, Comparison]]

    def percent(self, reward: float) -> float:
        """How far along the scale it lies."""
        ends = [end for _, row in self.rows for each in row[:2] if each for end in each.interval or [each.mean]]
        return round(100 * (reward - min(ends)) / (max(ends) - min(ends)), 1) if max(ends) > min(ends) else 50


def render_page(report: Report) -> bytes:
    curves, rewards = learning_curves([found.group for found in report.findings]), _reward_scales(report.findings)
    return fill_template("page.html", report=report, curves=curves, rewards=rewards, clip_seconds=clips.SECONDS)


def fill_template(template: str, **context: object) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "portable": portable,
        "colour": _colour,
        "curve_lines": _curve_lines,
        "data_uri": _data_uri,
        "decimals": decimals_for,
        "figure": figure,
        "figure_lines": _figure_lines,
        "generation_curves": generation_curves,
        "line_chart": line_chart,
        "model_steps": _model_steps,
        "parameter_list": _parameter_list,
        "rating_lines": rating_lines,
        "short_count": short_count,
        "win_rate_colour": win_rate_colour,
    }
    page = templates.get_template(template).render(version=__version__, **context)
    return page.encode(errors="replace")  # a folder's name needn't be valid text


def decimals_for(estimates: Iterable[Estimate | None]) -> int:
    """Enough to show two digits of the narrowest interval's width, and of a mean that has no such width."""
    scales = [each.width or abs(each.mean) for each in estimates if each]
    return min(max(1 - math.floor(math.log10(scale)) for scale in [10, *scales] if 0 < scale < math.inf), 4)


def figure(value: float, decimals: int, signed: bool = False) -> str:
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _reward_scales(findings: Sequence[Findings]) -> dict[str, _Scale]:
    scales: dict[str, _Scale] = {}
    for found in findings:
        for behavior, marks in found.marks.items():
            scales.setdefault(behavior, _Scale([])).rows.append((found, marks.group[REWARD]))
    return {behavior: scale for behavior, scale in scales.items() if len(scale.rows) > 1}


def _colour(group: int) -> str:
    return COLOURS[group % len(COLOURS)]


def _curve_lines(chart: Chart) -> list[Line]:
    several = {group: band for group, band in chart.items() if len(band.seeds) > 1}
    seeds = [Line(*seed, _colour(group), faint=True) for group, band in several.items() for seed in band.seeds]
    return seeds + [Line(*band.mean, _colour(group)) for group, band in chart.items()]


def _figure_lines(bands: Mapping[str, Band]) -> list[Line]:
    """One group's, in a colour for each figure."""
    return _curve_lines(dict(enumerate(bands.values())))


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _model_steps(player: Player) -> dict[str, int]:
    return {behavior: model.origin.steps for behavior, model in player.models.items()}


def _parameter_list(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters.items())
