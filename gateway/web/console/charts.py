"""Bar charts, as the numbers that an SVG template draws. Across, they are in percent, so text keeps its size."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

HEIGHT = 140


@dataclass(frozen=True)
class Bar:
    label: str
    values: Sequence[float]
    """One for each series, or none if there is nothing to show."""
    tick: str = ""


@dataclass(frozen=True, kw_only=True)
class Chart:
    series: Sequence[str]
    bars: Sequence[Bar]
    write: Callable[[float], str]
    adds_up: bool = True
    """False for percentiles: each value is a height, and holds those before it."""
    limit: float | None = None
    whole: bool = False

    @property
    def is_empty(self) -> bool:
        return not any(any(bar.values) for bar in self.bars)

    @cached_property
    def top(self) -> float:
        """A round number whose half is round too."""
        highest = max([self.limit or 0, *(each for bar in self.bars for each in self._heights(bar))]) or 1
        magnitude = 10.0 ** math.floor(math.log10(highest))
        top = next(magnitude * each for each in (1, 2, 3, 4, 6, 8, 10) if magnitude * each >= highest)
        return top + top % 2 if self.whole else top

    def y(self, value: float) -> float:
        return round(HEIGHT * (1 - value / self.top), 1)

    def pieces(self, bar: Bar) -> Iterator[tuple[int, float, float]]:
        """The series' number, the top and the height of each piece. None is too thin to see."""
        floor = float(HEIGHT)
        below = 0.0
        for number, height in enumerate(self._heights(bar)):
            if height > below:
                top = min(self.y(height), floor - 1)
                yield number, top, round(floor - top, 1)
                floor = top
                below = height

    def in_words(self, bar: Bar) -> str:
        said = (f"{name} {self.write(value)}" for name, value in zip(self.series, bar.values, strict=False) if value)
        return f"{bar.label}: {', '.join(said) or 'none'}"

    def _heights(self, bar: Bar) -> Sequence[float]:
        return list(accumulate(bar.values)) if self.adds_up else bar.values
