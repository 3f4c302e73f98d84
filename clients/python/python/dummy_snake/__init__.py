"""Dummy, the snake game of Baekjoon problem 3190, as Gymnasium environments and a scorer.

Importing this package registers `DummySnake-v0` for `gymnasium.make` and `gymnasium.make_vec`.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

import gymnasium

from . import tasks
from .env import DummySnakeEnv
from .replaying import Replay, replay
from .rows import Results, score_rows
from .running import Statistics, Summary, run
from .scoring import Score, Scores, score, score_many
from .secret import Token
from .settings import Settings
from .solving import Solution, board, solve
from .state import Ending, Heading, State
from .vector import DummySnakeVectorEnv

__all__ = [
    "DummySnakeEnv",
    "DummySnakeVectorEnv",
    "Ending",
    "Heading",
    "Replay",
    "Results",
    "Score",
    "Scores",
    "Settings",
    "Solution",
    "State",
    "Statistics",
    "Summary",
    "Token",
    "board",
    "replay",
    "run",
    "score",
    "score_many",
    "score_rows",
    "solve",
    "tasks",
]

gymnasium.register(
    "DummySnake-v0",
    entry_point="dummy_snake:DummySnakeEnv",
    vector_entry_point="dummy_snake:DummySnakeVectorEnv",
)

if TYPE_CHECKING:
    from . import jax as jax
    from . import minari as minari
    from . import sb3 as sb3
else:

    def __getattr__(name: str) -> ModuleType:
        """The adapters load on first use: their libraries are optional, and slow to import."""
        if name in ("jax", "minari", "sb3"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
