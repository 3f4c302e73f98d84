"""Scores of turn scripts."""

from dataclasses import dataclass

from _dummy_snake import native

from .settings import Source, saved_bytes
from .state import Ending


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


def score(game: Source, *, address: str | None = None) -> Score:
    """Score one game in the judge's format: here, or on the server at `address`.

    Raises `ValueError`, with the line and column, if the text is not one game.
    """
    saved = saved_bytes("game", game)
    seconds, ending, length, apples_eaten, cleared_at = native.score(saved, address)
    return Score(seconds, Ending(ending), length, apples_eaten, cleared_at)
