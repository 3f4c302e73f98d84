"""Scores of turn scripts."""

import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from .settings import Source, board_text, looks_like_a_path, plain, saved_bytes
from .state import Ending
from .target import ClientOptions, target_of

Moves: TypeAlias = Literal["turns", "relative", "absolute"]
Lines: TypeAlias = Literal["each", "join"]
Column: TypeAlias = "np.ma.MaskedArray[Any, np.dtype[np.int64]]"


@dataclass(frozen=True)
class Score:
    """How a scripted game ended."""

    seconds: int
    """The second in which it ended, the fatal move counted."""
    ending: Ending
    length: int
    apples_eaten: int
    cleared_at: int | None
    """The second in which the last apple was eaten, if it was."""


class Scores:
    """The fields of `Score` as int64 arrays, one entry a game, in the order given.

    A game that could not be read is masked in every array, so it never counts as a number, and
    `errors` says why. Indexing gives one `Score`, or raises that game's `ValueError`.
    """

    def __init__(self, table: NDArray[np.int64], errors: list[tuple[int, str]]) -> None:
        self.errors: dict[int, str] = dict(errors)
        self.source: NDArray[np.int64] = table[:, 0]
        """Which of the given items each game came from, since one text may hold many."""
        self._table = table

    @cached_property
    def seconds(self) -> Column:
        return self._column(1)

    @cached_property
    def ending(self) -> Column:
        return self._column(2)

    @cached_property
    def length(self) -> Column:
        return self._column(3)

    @cached_property
    def apples_eaten(self) -> Column:
        return self._column(4)

    @cached_property
    def cleared_at(self) -> Column:
        return self._column(5, time=5)

    def _column(self, index: int, time: int = 1) -> Column:
        """It is masked where the column `time` has 0, which stands for none."""
        return np.ma.MaskedArray(self._table[:, index], self._table[:, time] == 0, copy=True)

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: int) -> Score:
        index = range(len(self))[index]
        if index in self.errors:
            raise ValueError(self.errors[index])
        return _score(self._table[index])

    def __iter__(self) -> Iterator[Score]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"Scores(seconds={self.seconds}, errors={len(self.errors)})"


def score(
    game: Source,
    *,
    board: Source | None = None,
    moves: Moves = "turns",
    lines: Lines | None = None,
    address: str | None = None,
    **options: Unpack[ClientOptions],
) -> Score:
    """Score one game in the judge's format or, with `board`, one script for that board.

    Raises `ValueError`, with the line and column, if the text is anything else.
    """
    target = target_of(address, options)
    entries = [_text("game", game)]
    table, errors = native.score_many(shared_board(board, lines), entries, moves, lines, target, 1)
    if errors:
        where = f"{game}: " if isinstance(game, os.PathLike) else ""
        advice = "; to read a file, give a pathlib.Path" if looks_like_a_path(game) else ""
        raise ValueError(where + errors[0][1] + advice)
    if len(table) > 1:
        raise ValueError(f"game holds {len(table)} games; score_many scores them all")
    return _score(table[0])


def score_many(
    board: Source | None,
    scripts: Iterable[Source] | Source | NDArray[np.integer[Any]],
    *,
    moves: Moves = "turns",
    lines: Lines | None = None,
    address: str | None = None,
    threads: int | None = None,
    **options: Unpack[ClientOptions],
) -> Scores:
    """Score many scripts on one board or, if `board` is `None`, texts of whole games.

    `scripts` may also be an integer array with one row of actions a script. `moves` must then say
    whether they are "relative" or "absolute". `lines` says whether a text of several lines is a
    script on "each", or one script to "join".
    """
    target = target_of(address, options)
    entries: list[str | bytes] | NDArray[np.uint8]
    if (actions := _as_array(scripts)) is not None:
        if board is None or moves == "turns":
            raise ValueError(
                'an array of actions needs a board, and moves="relative" or "absolute"'
            )
        entries = _actions(actions)
    elif isinstance(scripts, str | bytes | os.PathLike):
        entries = [_text("scripts", scripts)]
    else:
        entries = [
            item if type(item) is str else _text("each of scripts", item) for item in scripts
        ]
    scored = native.score_many(
        shared_board(board, lines), entries, moves, lines, target, plain(threads)
    )
    return Scores(*scored)


def shared_board(board: Source | None, lines: Lines | None) -> str | None:
    if board is None and lines is not None:
        raise ValueError("lines is allowed only with a board")
    return None if board is None else board_text(board)


def _as_array(scripts: Any) -> NDArray[Any] | None:
    """The scripts as an array of numbers, unless they are texts."""
    first = scripts[0] if isinstance(scripts, Sequence) and len(scripts) else None
    has_rows = isinstance(first, Sized) and not isinstance(first, str | bytes)
    if has_rows and len({len(row) for row in scripts if isinstance(row, Sized)}) > 1:
        raise ValueError("rows of actions must have one length; give texts instead")
    array = np.asanyarray(scripts) if has_rows or hasattr(scripts, "__array__") else None
    return None if array is None or array.dtype.kind in "OSTU" else array


def _text(name: str, source: Any) -> str | bytes:
    if isinstance(source, list | tuple):
        raise TypeError(
            f"{name} must be text, bytes or a path, not {type(source).__name__}; "
            "for actions, give score_many an array with a row a script"
        )
    return source if isinstance(source, str) else saved_bytes(name, source)


def _actions(scripts: NDArray[Any]) -> NDArray[np.uint8]:
    if scripts.dtype.kind not in "iu":
        raise TypeError(f"an array of actions must hold integers, not {scripts.dtype}")
    if scripts.ndim != 2:
        raise ValueError(
            f"an array of actions must have shape (scripts, steps), not {scripts.shape}"
        )
    if np.ma.is_masked(scripts):
        raise ValueError("an array of actions must have no masked steps; give texts instead")
    # The engine checks the actions, but only those that a byte can carry to it.
    if not 0 <= np.bitwise_or.reduce(scripts, axis=None) <= 255:
        row, step = np.argwhere((scripts < 0) | (scripts > 127))[0]
        raise ValueError(f"scripts[{row}, {step}] is {scripts[row, step]}, which is no action")
    return np.ascontiguousarray(scripts, np.uint8)


def _score(row: NDArray[np.int64]) -> Score:
    _, seconds, ending, length, apples_eaten, cleared_at = row.tolist()
    return Score(seconds, Ending(ending), length, apples_eaten, cleared_at or None)
