"""Draws a bar, line or pie chart. The first column has the labels, and each other one a series."""

import io
import math
import textwrap
from dataclasses import dataclass
from typing import Any, Literal

from adapters.files.contents import FileError
from adapters.files.tables.queries import Result

ChartKind = Literal["bar", "line", "pie"]

MAX_POINTS: dict[ChartKind, int] = {"bar": 60, "line": 5000, "pie": 20}
MAX_SERIES = 10
MAX_TICKS = 12
LABEL_WIDTH = 40
_USUAL_FONT = "DejaVu Sans"


@dataclass(frozen=True)
class Chart:
    suffix: Literal[".png", ".svg"]
    content: bytes


def draw_chart(kind: ChartKind, title: str, data: Result) -> Chart:
    """A PNG, unless no font here has the labels' script. Then an SVG, whose text the reader's own device draws."""
    _check(kind, data)
    import matplotlib
    from matplotlib.figure import Figure

    labels = [textwrap.fill("" if row[0] is None else str(row[0])[:120], LABEL_WIDTH) for row in data.rows]
    series = [
        [math.nan if row[index] is None else row[index] for row in data.rows] for index in range(1, len(data.columns))
    ]
    fonts = _fonts_for("".join([title, *labels, *data.columns]))
    # A dollar sign would otherwise begin a formula.
    style: Any = {"font.family": fonts or ["sans-serif"], "text.parse_math": False, "svg.fonttype": "none"}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
        axes = figure.subplots()
        axes.set_title(textwrap.fill(title, 70))
        {"bar": _bars, "line": _lines, "pie": _pie}[kind](axes, labels, series, data.columns)
        figure.savefig(saved := io.BytesIO(), format="png" if fonts else "svg")
    return Chart(".png" if fonts else ".svg", saved.getvalue())


def _check(kind: ChartKind, data: Result) -> None:
    if not data.rows:
        raise FileError("the query gave no rows")
    if data.is_cut:
        raise FileError(f"a {kind} chart takes {MAX_POINTS[kind]:,} rows: group them, or add a LIMIT")
    most = 1 if kind == "pie" else MAX_SERIES
    values = [cell for row in data.rows for cell in row[1:]]
    if not 1 <= len(data.columns) - 1 <= most or any(isinstance(cell, str) for cell in values):
        raise FileError(f"select a column of labels, and then at most {most} of numbers")
    if kind == "pie" and not (any(values) and all(isinstance(each, int | float) and each >= 0 for each in values)):
        raise FileError("a pie takes no negative or missing numbers, and needs one above zero")


def _fonts_for(text: str) -> list[str] | None:
    """The installed families that together have every character."""
    from matplotlib import font_manager

    missing = {ord(character) for character in text if character.isalnum()}
    upright = [each for each in font_manager.fontManager.ttflist if each.style == "normal" and each.weight == 400]
    families = sorted({each.name for each in upright if not each.name.startswith(("Last Resort", "cm", "STIX"))})
    chosen = []
    for family in [_USUAL_FONT, *sorted(families, key=lambda name: "Sans" not in name)]:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if covered := {each for each in missing if font.get_char_index(each)}:
            chosen.append(family)
            missing -= covered
        if not missing:
            return list(dict.fromkeys([_USUAL_FONT, *chosen]))
    return None


def _bars(axes: Any, labels: list[str], series: list[Any], names: tuple[str, ...]) -> None:
    """Many or long labels fit only beside bars that lie down."""
    lying = len(labels) * max(map(len, labels)) > 70
    width = 0.8 / len(series)
    drawn = []
    for index, values in enumerate(series):
        places = [place - 0.4 + width * (index + 0.5) for place in range(len(labels))]
        drawn.append((axes.barh if lying else axes.bar)(places, values, width))
    label_axis, value_axis = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
    label_axis.set_ticks(range(len(labels)), labels)
    if lying:
        axes.invert_yaxis()
        axes.figure.set_figheight(max(5, 0.25 * len(labels)))
    _name_series(axes, value_axis, drawn, names)


def _lines(axes: Any, labels: list[str], series: list[Any], names: tuple[str, ...]) -> None:
    drawn = [axes.plot(values, marker="o" if len(labels) < 40 else "")[0] for values in series]
    step = math.ceil(len(labels) / MAX_TICKS)
    axes.set_xticks(range(0, len(labels), step), labels[::step], rotation=30, ha="right")
    axes.grid(alpha=0.3)
    _name_series(axes, axes.yaxis, drawn, names)


def _pie(axes: Any, labels: list[str], series: list[Any], _: tuple[str, ...]) -> None:
    from matplotlib import colormaps

    palette: Any = colormaps["tab20" if len(labels) > 10 else "tab10"]
    axes.pie(series[0], labels=labels, autopct="%.0f%%", startangle=90, counterclock=False, colors=palette.colors)


def _name_series(axes: Any, value_axis: Any, drawn: list[Any], names: tuple[str, ...]) -> None:
    value_axis.set_major_formatter("{x:,.10g}")
    axes.spines[["top", "right"]].set_visible(False)
    if len(drawn) > 1:
        axes.legend(drawn, names[1:])
    else:
        value_axis.set_label_text(names[1])
