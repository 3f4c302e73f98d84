"""Imports of packages that only an optional extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, user: str | None = None) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        user = user or f"dummy_snake.{extra}"
        raise ModuleNotFoundError(
            f"{user} needs {error.name}: install the extra dummy-snake[{extra}]",
            name=error.name,
        ) from error
