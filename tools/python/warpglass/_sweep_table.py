"""A sweep's points and outcomes as one table."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._points import Outcome, Point

if TYPE_CHECKING:
    from pandas import DataFrame


def _names(parts: Sequence[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for part in parts for name in part))


def _columns(names: list[str], taken: Container[str], prefix: str) -> dict[str, str]:
    """The column for each name: itself, or with the prefix if it is taken."""
    columns = {name: name for name in names if name not in taken}
    for name in names:
        column = name
        while name not in columns:
            column = prefix + column
            if column not in taken and column not in columns.values():
                columns[name] = column
    return {name: columns[name] for name in names}


def _repeats_the_grid(name: str, points: Sequence[Point], outcomes: Sequence[Outcome]) -> bool:
    pairs = ((point, outcome.returned[name]) for point, outcome in zip(points, outcomes) if name in outcome.returned)
    return all(name in point and repr(point[name]) == repr(value) for point, value in pairs)


def table_of(points: Sequence[Point], outcomes: Sequence[Outcome]) -> DataFrame:
    """Where names meet, the grid and `error` keep theirs, and then what the function returned."""
    import pandas

    grid = _names(points)
    names = [
        name for name in _names([each.returned for each in outcomes]) if not _repeats_the_grid(name, points, outcomes)
    ]
    returned = _columns(names, {*grid, "error"}, "result_")
    totals = _columns(_names([each.totals for each in outcomes]), {*grid, *returned.values()}, "device_")
    rows = [
        point
        | {totals[name]: value for name, value in outcome.totals.items()}
        | {returned[name]: value for name, value in outcome.returned.items() if name in returned}
        for point, outcome in zip(points, outcomes)
    ]
    table = pandas.DataFrame(rows, columns=[*grid, *totals.values(), *returned.values()])
    return table.assign(error=pandas.Series([outcome.error for outcome in outcomes], dtype=object))
