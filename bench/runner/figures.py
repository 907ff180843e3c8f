"""Figures with their spread, and the tables that hold them."""

from dataclasses import dataclass, field
from statistics import median, quantiles
from typing import Iterable, Optional, Union


@dataclass
class Figure:
    median: float
    low: float  # the quartiles
    high: float
    samples: list[float]


def figure(values: Iterable[float]) -> Figure:
    samples = list(values)
    low, middle, high = quantiles(samples, method="inclusive") if samples[1:] else samples * 3
    return Figure(middle, low, high, samples)


def seconds_at(speeds: list[float]) -> Figure:
    return figure(1 / speed for speed in speeds)


def ratio(above: list[float], below: list[float]) -> Figure:
    """Neighbouring turns meet the same noise, so each sample is compared with its own."""
    return figure(one / other for one, other in zip(above, below))


def speeds_of_best(rivals: list[list[float]]) -> list[float]:
    """For each repeat, the speed of the rival that was best in the other repeats.

    The highest of several noisy medians is too high. A sample that had no say in the choice is not.
    """
    def without(repeat: int) -> list[float]:
        return max(rivals, key=lambda speeds: median(
            [speed for other, speed in enumerate(speeds) if other % 2 != repeat % 2] or speeds))
    return [without(repeat)[repeat] for repeat in range(len(rivals[0]))]


@dataclass
class Target:
    what: str
    value: float
    at_least: Optional[float] = None
    at_most: Optional[float] = None
    met: bool = field(init=False)

    def __post_init__(self) -> None:
        self.met = ((self.at_least is None or self.value >= self.at_least)
                    and (self.at_most is None or self.value <= self.at_most))


Cell = Union[str, int, float, Figure, dict[str, Figure], None]
Row = dict[str, Cell]


@dataclass
class Table:
    """A column's name ends with its unit, if that is `_seconds` or `_bytes`."""

    title: str
    rows: list[Row] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    skipped: Optional[str] = None


def values_in(rows: Iterable[Row], column: str) -> dict[str, float]:
    """By the name of the row's benchmark, and its size if it has one."""
    values = {}
    for row in rows:
        cell = row[column]
        assert isinstance(cell, (Figure, float))
        name = f"{row['benchmark']} {row.get('size', '')}".strip()
        values[name] = cell.median if isinstance(cell, Figure) else cell
    return values


def worst(what: str, rows: Iterable[Row], column: str, at_least: Optional[float] = None,
          at_most: Optional[float] = None) -> list[Target]:
    """The target that every row must meet, or none without rows."""
    values = values_in(rows, column)
    if not values:
        return []
    name = sorted(values, key=values.__getitem__)[0 if at_least else -1]
    return [Target(f"{what}, at worst ({name})", values[name], at_least, at_most)]
