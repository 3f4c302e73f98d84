"""The settings of an episode, and how Python's values reach the engine, which checks them."""

import operator
import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from _dummy_snake import native

Source: TypeAlias = str | bytes | os.PathLike[str]
"""Text, the bytes of a saved file, or a path."""
Apples: TypeAlias = int | Sequence[tuple[int, int]] | NDArray[np.integer[Any]]

FORMS: dict[str, tuple[type, str]] = {
    "respawn": (bool, "True or False"),
    "levels": (list, "(start, count) or a range"),
    "actions": (str, '"relative" or "absolute"'),
    "observation": (str, 'a name such as "grid"'),
    "rewards": (dict, 'a mapping such as {"step": -0.01}'),
}
"""Types that the engine would refuse in obscure words or, like respawn="false", take for true."""


class Settings(TypedDict, total=False):
    """The keyword arguments of an env. `None` means the default."""

    size: int | None
    apples: Apples | None
    board: Source | None
    respawn: bool | None
    levels: Sequence[int] | None
    actions: Literal["relative", "absolute"] | None
    observation: str | None
    radius: int | None
    rewards: Mapping[str, float] | None
    max_idle_steps: int | None
    max_episode_steps: int | None


def plain(value: Any) -> Any:
    """The value in Python's own types, whichever library's arrays, lists or integers it has."""
    if value is None or type(value) in (int, bool, float, str):
        return value
    if isinstance(value, Enum):
        return plain(value.value)
    if hasattr(type(value), "tolist"):
        holds_objects = isinstance(value, np.ndarray) and value.dtype == object
        return plain(value.tolist()) if holds_objects else value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [plain(item) for item in value]
    if hasattr(type(value), "__array__"):
        return plain(np.asarray(value))
    return operator.index(value) if hasattr(type(value), "__index__") else value


def saved_bytes(name: str, source: Source) -> bytes:
    if isinstance(source, os.PathLike):
        return Path(source).read_bytes()
    if isinstance(source, str):
        return source.encode(errors="replace")
    if isinstance(source, bytes):
        return source
    raise TypeError(f"{name} must be text, bytes or a path, not {type(source).__name__}")


def looks_like_a_path(source: object) -> bool:
    """Whether it is one word with a dot or a slash, which no game, board or script is."""
    return isinstance(source, str) and bool(re.fullmatch(r"[^\s#./]*[./][^\s#]*", source))


def board_text(board: Source) -> str:
    """The text of a board, which a string may hold or name."""
    if isinstance(board, str) and os.path.isfile(board):
        board = Path(board)
    elif looks_like_a_path(board):
        raise ValueError(f"board {board!r} is neither a file nor a board's text; check the path")
    return native.read_text(saved_bytes("board", board))


def engine_settings(settings: Settings) -> dict[str, Any]:
    board, levels = settings.get("board"), settings.get("levels")
    if isinstance(levels, range):
        if levels.step != 1:
            raise ValueError(f"levels must be a range with a step of 1, not {levels!r}")
        levels = levels.start, levels.stop - levels.start
    values: dict[str, Any] = plain({**settings, "levels": levels})
    # Gymnasium's way to say that there is no limit.
    if values.get("max_episode_steps") == -1:
        del values["max_episode_steps"]
    for name, value in values.items():
        if name in FORMS and value is not None and not isinstance(value, FORMS[name][0]):
            raise TypeError(f"{name} must be {FORMS[name][1]}, not {value!r}")
    return {**values, "board": None if board is None else board_text(board)}
