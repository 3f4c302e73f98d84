"""The board of a level, and the shortest script that clears a board."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from .scoring import Moves
from .settings import Apples, Source, engine_settings, plain
from .target import ClientOptions, target_of


@dataclass(frozen=True)
class Solution:
    """A script that clears a board, and how good it is."""

    steps: int
    """The second in which the last apple is eaten, or 0 on a board without apples."""
    shortest: bool
    """Whether it is proved that no script is shorter."""
    lower_bound: int
    """No script takes fewer steps than this."""
    text: str = field(repr=False)
    """The judge's file, with the script."""
    actions: NDArray[np.int64] = field(repr=False, compare=False)
    """One relative action a step, read-only."""
    script: str = field(repr=False)
    """The script alone, on one line."""


def board(
    level: int, *, size: int | None = None, apples: int | None = None, respawn: bool | None = None
) -> str:
    """The board on which an env with these settings starts a level, as a judge's file."""
    settings = engine_settings({"size": size, "apples": apples, "respawn": respawn})
    return native.board(settings, plain(level))


def solve(
    board: Source | None = None,
    *,
    size: int | None = None,
    apples: Apples | None = None,
    level: int | None = None,
    time_limit: float | None = None,
    moves: Moves = "turns",
    address: str | None = None,
    **options: Unpack[ClientOptions],
) -> Solution:
    """Clear a judge's file, or the board that an env with `size` and `apples` has at `level`.

    After `time_limit` seconds (5 by default) the best script so far is given, and `shortest` is
    false. `moves` is the notation of `text` and `script`.
    """
    settings = engine_settings({"board": board, "size": size, "apples": apples})
    target = target_of(address, options)
    solution = Solution(*native.solve(settings, plain(level), plain(time_limit), moves, target))
    solution.actions.flags.writeable = False
    return solution
