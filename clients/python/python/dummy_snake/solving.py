"""The shortest script that clears a board."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _dummy_snake import native

from .settings import Source, engine_settings, plain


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
    """The judge's file, with the turns."""
    actions: NDArray[np.int64] = field(repr=False, compare=False)
    """One relative action a step, read-only."""


def solve(
    board: Source | None = None,
    *,
    size: int | None = None,
    apples: int | Sequence[tuple[int, int]] | NDArray[np.integer[Any]] | None = None,
    level: int | None = None,
    time_limit: float | None = None,
) -> Solution:
    """Clear a judge's file, or the board that an env with `size` and `apples` has at `level`.

    After `time_limit` seconds (5 by default) the best script so far is given, and `shortest` is
    false.
    """
    settings = engine_settings({"board": board, "size": size, "apples": apples})
    solution = Solution(*native.solve(settings, plain(level), plain(time_limit)))
    solution.actions.flags.writeable = False
    return solution
