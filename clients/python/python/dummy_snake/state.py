"""Plain descriptions of a game."""

from dataclasses import dataclass
from enum import IntEnum

from _dummy_snake import native


class Ending(IntEnum):
    """The values of `info["ending"]`."""

    RUNNING = 0
    WALL = 1
    BODY = 2
    CLEARED = 3
    TIMEOUT = 4


class Heading(IntEnum):
    """Where the snake is heading. The values are the absolute actions."""

    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3


@dataclass(frozen=True)
class State:
    """A board as lists of `(row, column)`, from `(1, 1)` at the top left."""

    snake: list[tuple[int, int]]
    """From the head back."""
    apples: list[tuple[int, int]]
    """In reading order."""
    heading: Heading
    time: int


_HEADINGS = tuple(Heading)


def state_of(pool: native.Pool, index: int) -> State:
    snake, apples, heading, time = pool.state(index)
    return State(snake, apples, _HEADINGS[heading], time)
