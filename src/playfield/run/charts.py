"""Draw lines, dots and tournaments with matplotlib, which needs no display for it. Names stay plain text."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, Locator, LogLocator, MaxNLocator, NullLocator

from playfield.formats.files import write_file
from playfield.run.stored import short_count
from playfield.spec.steps import Array

if TYPE_CHECKING:
    from playfield.run.tournaments import Tournament

# After Okabe and Ito, so that colour-blind readers can tell them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4e9c", "#444444")
_WIN_RATES = LinearSegmentedColormap.from_list("win rates", ["#ec9a5c", "#f7f7f5", "#5fa8d8"]).with_extremes(bad="w")
_MUTED, _RULE = "#5b6470", "#e3e6ea"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "playfield",
    "font.sans-serif": ["Segoe UI", "Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9.5,
    "axes.edgecolor": _RULE,
    "grid.color": _RULE,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **dict.fromkeys(["xtick.color", "ytick.color", "axes.labelcolor"], _MUTED),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
}
_FEW_POINTS = 12  # up to this many are marked


class Line(NamedTuple):
    steps: Array
    values: Array
    colour: str
    faint: bool = False


class Dot(NamedTuple):
    x: float
    y: float  # an infinite one is shown beyond the others
    colour: str
    hollow: bool = False
    crossed: bool = False


class Scale(NamedTuple):
    label: str = ""
    log: bool = False
    whole: bool = False
    names: Sequence[str] = ()  # of 0, 1, 2...


def win_rate_colour(rate: float) -> str:
    return to_hex(_WIN_RATES(rate))


def line_chart(lines: Iterable[Line], unit: str = "steps", width: float = 3.3, height: float = 2.1) -> bytes:
    """An SVG of values against steps, or another `unit`, with no title or legend. Its size is in inches."""
    with _figure(width, height) as figure:
        axes = _only_axes(figure)
        for line in lines:
            _plot(axes, line)
        _finish_lines(axes, unit)
        axes.locator_params(nbins=round(2.4 * height))
        return _encode(figure, "svg")


def dot_chart(
    dots: Sequence[Dot],
    across: Scale,
    beyond: str,
    stairs: Sequence[tuple[float, float]] = (),
    width: float = 3.3,
    height: float = 2.1,
) -> bytes:
    """An SVG. `beyond` names the row of infinite values, and `stairs` are the corners of a line."""
    known = [dot.y for dot in dots if math.isfinite(dot.y)] or [0]
    low, high = min(known), max(known)
    gap = 0.2 * (high - low or abs(high) or 1)
    rows = {dot.y: high + gap if dot.y > 0 else low - gap for dot in dots if math.isinf(dot.y)}
    with _figure(width, height) as figure:
        axes = _only_axes(figure)
        axes.step([x for x, _ in stairs], [y for _, y in stairs], where="post", color=_MUTED, lw=1)
        for dot in sorted(dots, key=lambda dot: dot.colour != COLOURS[0]):  # the common ones underneath
            marker, filling = "x" if dot.crossed else "o", "none" if dot.hollow else dot.colour
            axes.plot(dot.x, rows.get(dot.y, dot.y), marker, color=dot.colour, mfc=filling, ms=5, alpha=0.85)
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low - gap / 4, high + gap / 4)
        labels = {y: _short_number(y) for y in ticks if low - gap / 2 <= y <= high + gap / 2}
        labels |= dict.fromkeys(rows.values(), beyond)
        axes.set_yticks(list(labels), labels.values())
        axes.grid(axis="y")
        _set_scale(axes, across)
        return _encode(figure, "svg")


def rating_lines(tournament: Tournament) -> dict[str, Line]:
    """Each behavior's rating against its steps. The rows' side is in the colour of its wins."""
    ratings = tournament.ratings
    sides = {side[0].behavior: side for side in (tournament.rows, tournament.columns)}
    return {
        behavior: Line(np.array([each.steps for each in side]), np.array([ratings[each] for each in side]), colour)
        for (behavior, side), colour in zip(sides.items(), COLOURS, strict=False)
    }


def draw_tournament(tournament: Tournament, path: Path) -> None:
    """The matrix of win rates, beside the ratings."""
    rates, ratings = tournament.win_rates, tournament.ratings
    side = max(3.5, 0.5 * max(rates.shape))
    with _figure(side + 6, side + 1.4, layout="constrained") as figure:
        figure.suptitle(textwrap.fill(f"{tournament.run.name}: {tournament.summary}", 100), x=0.01, ha="left")
        matrix, progress = figure.subplots(1, 2, width_ratios=(side, 4))
        matrix.pcolormesh(np.ma.masked_invalid(rates), cmap=_WIN_RATES, vmin=0, vmax=1, edgecolors="w")
        matrix.invert_yaxis()
        for row, column in np.argwhere(np.isfinite(rates)):
            matrix.text(column + 0.5, row + 0.5, f"{rates[row, column]:.0%}", ha="center", va="center")
        for axis, entrants in ((matrix.yaxis, tournament.rows), (matrix.xaxis, tournament.columns)):
            labels = [f"{short_count(each.steps)}\n{ratings[each]:.0f}" for each in entrants]
            axis.set_ticks(np.arange(len(entrants)) + 0.5, labels)
            axis.set_label_text(f"{entrants[0].behavior}: steps, above its rating")
        lines = rating_lines(tournament)
        for line in lines.values():
            _plot(progress, line)
        progress.legend(progress.lines, lines, frameon=False)
        progress.set_ylabel("rating")
        _finish_lines(progress)
        write_file(path, _encode(figure, path.suffix.lower()[1:]))


@contextmanager
def _figure(width: float, height: float, **options: Any) -> Iterator[Figure]:
    """In our style, whatever the user's matplotlibrc says: it might send text to LaTeX."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the fonts lack
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield Figure((width, height), **options)


def _only_axes(figure: Figure) -> Axes:
    """With fixed margins, since automatic layout takes as long as drawing."""
    width, height = figure.get_size_inches()
    return figure.add_axes((0.48 / width, 0.4 / height, 1 - 0.66 / width, 1 - 0.48 / height))


def _set_scale(axes: Axes, scale: Scale) -> None:
    axes.set(xlabel=scale.label, xscale="log" if scale.log else "linear")
    if scale.names:
        axes.set(xticks=range(len(scale.names)), xticklabels=scale.names, xlim=(-0.5, len(scale.names) - 0.5))
        return
    ticks: Locator = MaxNLocator(4, steps=[1, 2, 5, 10], integer=scale.whole)
    if scale.log and (ratio := axes.get_xlim()[1] / axes.get_xlim()[0]) > 5:
        ticks = LogLocator(subs=(1, 2, 5) if ratio < 40 else (1,), numticks=5)
    axes.xaxis.set(major_locator=ticks, minor_locator=NullLocator())
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: _short_number(x)))


def _short_number(value: float) -> str:
    return short_count(value) if abs(value) >= 1e5 else f"{value:.5g}"


def _plot(axes: Axes, line: Line) -> None:
    width, alpha = (1, 0.35) if line.faint else (2, 1)
    marker = "o" if len(line.steps) <= _FEW_POINTS else ""
    axes.plot(line.steps, line.values, color=line.colour, lw=width, alpha=alpha, marker=marker, ms=2 + width, mew=0)


def _finish_lines(axes: Axes, unit: str = "steps") -> None:
    last = max(axes.dataLim.x1, 1)
    axes.set(xlabel=unit, xlim=(-0.02 * last, 1.03 * last))
    axes.xaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set(major_formatter=FuncFormatter(lambda steps, _: short_count(steps)))
    axes.yaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set(major_formatter=FuncFormatter(lambda y, _: _short_number(y)))
    axes.grid(axis="y")


def _encode(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
    return file.getvalue()
