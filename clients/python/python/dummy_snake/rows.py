"""Scores of rows: one game each, in a table or as a mapping."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from typing_extensions import Unpack

from _dummy_snake import native

from .extras import needs_extra
from .scoring import Lines, Moves, shared_board
from .settings import Source, plain
from .target import ClientOptions, target_of

Row: TypeAlias = Mapping[str, Any]


class Results(list[dict[str, Any]]):
    """One dict a row, as `dummy-snake score --format json` prints them."""

    summary: dict[str, Any]
    """What `--summary` prints for all of them."""


def score_rows(
    rows: str | os.PathLike[str] | Iterable[Row],
    *,
    board: Source | None = None,
    moves: Moves = "turns",
    lines: Lines | None = None,
    regret: bool = False,
    time_limit: float | None = None,
    address: str | None = None,
    threads: int | None = None,
    **options: Unpack[ClientOptions],
) -> Results:
    """Score a file of CSV, TSV, JSON or Parquet, a data frame, or any iterable of mappings.

    A row that cannot be read has `error` in its result, in place of a score. `regret` solves each
    distinct board, for at most `time_limit` seconds, and adds `shortest`, `proved` and `regret`.
    """
    target = target_of(address, options)
    shared = {"board": shared_board(board, lines), "moves": moves, "lines": lines}
    text, summary = native.score_rows(
        _source(rows), shared, plain(regret), plain(time_limit), target, plain(threads)
    )
    results = Results(json.loads(b"[%s]" % text.rstrip().replace(b"\n", b",")))
    results.summary = summary
    return results


def json_line(row: Any) -> bytes:
    """A row as the engine reads it. NaN, which is an empty cell in a data frame, is left out."""
    if not hasattr(row, "items"):
        raise TypeError(f"a row must be a mapping, not {type(row).__name__}")
    cells = ((str(name), plain(value)) for name, value in row.items())
    present = {name: value for name, value in cells if not is_missing(value)}
    text = json.dumps(present, default=str)
    if "NaN" in text or "Infinity" in text:
        # JSON has no such numbers, so they come back as text.
        text = json.dumps(json.loads(text, parse_constant=str))
    return text.encode() + b"\n"


def is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return is_nan or type(value).__name__ in ("NAType", "NaTType")


def _source(rows: Any) -> bytes | Path | None:
    if isinstance(rows, str | os.PathLike):
        if Path(rows).suffix.lower() != ".parquet":
            return Path(rows).absolute() if os.fspath(rows) == "-" else Path(rows)
        rows = _parquet_rows(Path(rows))
    elif isinstance(rows, Mapping | bytes):
        raise TypeError(
            f"rows must be a path or an iterable of mappings, not {type(rows).__name__}"
        )
    elif hasattr(rows, "iterrows"):
        rows = rows.to_dict("records")
    elif hasattr(rows, "to_pylist"):
        rows = rows.to_pylist()
    elif hasattr(rows, "to_dicts"):
        rows = rows.to_dicts()
    return b"".join(map(json_line, rows)) or None


def _parquet_rows(path: Path) -> Iterator[Row]:
    with needs_extra("parquet", "Parquet"):
        from pyarrow import parquet
    with parquet.ParquetFile(path) as file:
        for batch in file.iter_batches():
            yield from batch.to_pylist()
