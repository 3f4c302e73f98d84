"""One game or episode, to watch."""

import base64
import os
from pathlib import Path

from _dummy_snake import native

from .rows import Row, json_line
from .scoring import Moves, shared_board
from .settings import Source, looks_like_a_path, plain, saved_bytes


class Replay:
    """A notebook shows it as an animation, and `print` as a line for each second."""

    def __init__(self, recording: native.Recording, gif: bytes) -> None:
        self.gif = gif
        """The bytes of a GIF file."""
        self._recording = recording

    def __str__(self) -> str:
        return self._recording.trace()

    def __repr__(self) -> str:
        return f"<Replay: a GIF of {len(self.gif):,} bytes>"

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.gif).decode()
        return f'<img alt="A game of snake" src="data:image/gif;base64,{data}">'


def replay(
    row: Row | Source,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    board: Source | None = None,
    moves: Moves = "turns",
    fps: int = 8,
    every: int | None = None,
) -> Replay:
    """Play back a row, a judge's game or, with `board`, a script. `out` names a GIF to write.

    A frame stands for `every` seconds of the game: by default, the fewest that fit in a GIF.
    """
    if out is not None and Path(out).suffix.lower() != ".gif":
        raise ValueError(f"out must name a .gif file, not {os.fspath(out)!r}")
    if looks_like_a_path(row):
        raise ValueError(f"{row!r} looks like a file's name; to read it, give a pathlib.Path")
    source = (
        saved_bytes("row", row) if isinstance(row, str | bytes | os.PathLike) else json_line(row)
    )
    shared = {"board": shared_board(board, None), "moves": moves, "lines": None}
    recording = native.Recording(source, shared)
    gif = recording.gif(plain(fps), plain(every))
    if out is not None:
        native.create_file(Path(out), plain(overwrite), gif)
    return Replay(recording, gif)
