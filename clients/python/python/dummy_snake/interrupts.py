"""Ctrl-C and SIGTERM during work that writes a file."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

# Ctrl-Break is the nearest that Windows has to SIGTERM.
_SIGNALS = signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGTERM)


class Interrupts:
    """Holds both signals back except where they are `allowed`, so that a file is left whole.

    A signal that would have ended the process at once unwinds the work first, and then ends it.
    """

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._heard: list[int] = []
        self._fatal: int | None = None
        self._allowed = False

    def __enter__(self) -> "Interrupts":
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    self._handlers[number] = signal.signal(number, self._hear)
        return self

    def __exit__(self, *_: object) -> None:
        self._allowed = False
        for number, handler in reversed(self._handlers.items()):
            signal.signal(number, handler)
        for number in [self._fatal] if self._fatal else self._heard:
            signal.raise_signal(number)

    @contextmanager
    def allowed(self, allowed: bool = True) -> Iterator[None]:
        before, self._allowed = self._allowed, allowed
        try:
            self._deliver()
            yield
        finally:
            self._allowed = before
        self._deliver()

    def _hear(self, number: int, frame: FrameType | None) -> None:
        self._heard.append(number)
        # Python drops what a finaliser raises, and the collector can run one at any time.
        if all(caller.f_code.co_name != "__del__" for caller, _ in traceback.walk_stack(frame)):
            self._deliver()

    def _deliver(self) -> None:
        while self._allowed and self._heard:
            number = self._heard.pop(0)
            if not callable(handler := self._handlers[number]):
                self._fatal = number
                raise SystemExit(128 + number)
            handler(number, None)
