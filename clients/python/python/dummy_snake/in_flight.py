"""A step between `send` and `recv`."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")


def begin(finish: Callable[[], T], in_background: bool) -> Callable[[], T]:
    """A function that gives the result of `finish`, which may be under way on another thread."""
    return _executor(os.getpid()).submit(finish).result if in_background else finish


@cache
def _executor(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive `fork`."""
    return ThreadPoolExecutor(thread_name_prefix="dummy-snake")
