"""Imports of packages that only an optional extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"dummy_snake.{extra} needs {error.name}: install the extra dummy-snake[{extra}]",
            name=error.name,
        ) from error
