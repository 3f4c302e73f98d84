"""A vector's frames, sized for Gymnasium's `RecordVideo`.

That wrapper insists on one frame an env, all of one shape, and tiles them into one picture.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from _dummy_snake import native

Frame: TypeAlias = NDArray[np.uint8]

PICTURE_MAX_PIXELS = 1100
CELL_MIN_PIXELS = 2
BOARDS_ACROSS_MAX = 4


def frames(pool: native.Pool, num_envs: int, chosen: Sequence[int] | None) -> tuple[Frame, ...]:
    """Each env's board if they all fit, and otherwise the pieces of one picture of a few."""
    rows, columns = _grid(num_envs)
    board_min_pixels = CELL_MIN_PIXELS * pool.places_across
    if chosen is None and columns * board_min_pixels <= PICTURE_MAX_PIXELS:
        side = PICTURE_MAX_PIXELS // columns
        return tuple(pool.render("rgb_array", index, side) for index in range(num_envs))
    if chosen is not None and len(chosen) == num_envs:
        return tuple(pool.render("rgb_array", index) for index in chosen)

    room = min(max(PICTURE_MAX_PIXELS // count, 1) * count for count in (rows, columns))
    if chosen is None:
        across = min(max(room // board_min_pixels, 1), BOARDS_ACROSS_MAX)
        chosen = range(min(across**2, num_envs))
    return _cut(_picture(pool, chosen, room), rows, columns)


def square_frames(pool: native.Pool, num_envs: int) -> list[Frame]:
    """For Stable-Baselines3, which tiles any number into a square: all boards, or the first few."""
    across = math.isqrt(num_envs - 1) + 1
    fitting = max(PICTURE_MAX_PIXELS // (CELL_MIN_PIXELS * pool.places_across), 1)
    across = across if across <= fitting else min(fitting, BOARDS_ACROSS_MAX)
    side = PICTURE_MAX_PIXELS // across
    return [pool.render("rgb_array", index, side) for index in range(min(num_envs, across**2))]


def _grid(count: int) -> tuple[int, int]:
    """The rows and columns that `RecordVideo` picks: the squarest grid with no gap."""
    rows = next(rows for rows in range(math.isqrt(count), 0, -1) if count % rows == 0)
    return rows, count // rows


def _picture(pool: native.Pool, chosen: Sequence[int], side_max: int) -> Frame:
    across = math.isqrt(len(chosen) - 1) + 1
    boards = [pool.render("rgb_array", index, side_max // across) for index in chosen]
    boards += [np.zeros_like(boards[0])] * (-len(boards) % across)
    return np.vstack([np.hstack(boards[at : at + across]) for at in range(0, len(boards), across)])


def _cut(picture: Frame, rows: int, columns: int) -> tuple[Frame, ...]:
    padding = (0, -picture.shape[0] % rows), (0, -picture.shape[1] % columns), (0, 0)
    padded = np.pad(picture, padding)
    pieces = padded.reshape(rows, len(padded) // rows, columns, -1, 3).swapaxes(1, 2)
    return tuple(piece for row in pieces for piece in row)
