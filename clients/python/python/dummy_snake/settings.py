"""The settings of an episode, and how Python's values reach the engine, which checks them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from _dummy_snake import native

Source: TypeAlias = str | bytes | os.PathLike[str]
"""Text, the bytes of a saved file, or a path."""


class Settings(TypedDict, total=False):
    """The keyword arguments of an env. `None` means the default."""

    size: int | None
    apples: int | Sequence[tuple[int, int]] | NDArray[np.integer[Any]] | None
    board: Source | None
    respawn: bool | None
    levels: tuple[int, int] | None
    actions: Literal["relative", "absolute"] | None
    observation: Literal["grid", "window", "planes", "features", "pixels"] | None
    radius: int | None
    rewards: Mapping[str, float] | None
    max_idle_steps: int | None
    max_episode_steps: int | None


def plain(value: Any) -> Any:
    """The value with NumPy's types replaced by Python's."""
    if value is None or type(value) is int:
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value


def saved_bytes(name: str, source: Source) -> bytes:
    if isinstance(source, os.PathLike):
        return Path(source).read_bytes()
    if isinstance(source, str):
        return source.encode(errors="replace")
    if isinstance(source, bytes):
        return source
    raise TypeError(f"{name} must be text, bytes or a path, not {type(source).__name__}")


def board_text(board: Source) -> str:
    """The text of a board, which a string may hold or name."""
    is_file = isinstance(board, str) and os.path.isfile(board)
    return native.read_text(saved_bytes("board", Path(os.fsdecode(board)) if is_file else board))


def engine_settings(settings: Settings) -> dict[str, Any]:
    board, respawn = settings.get("board"), settings.get("respawn")
    # The conversion would take any value for its truth, and "false" is true.
    if not isinstance(respawn, bool | np.bool_ | None):
        raise TypeError(f"respawn must be True or False, not {respawn!r}")
    return {**plain(settings), "board": None if board is None else board_text(board)}
