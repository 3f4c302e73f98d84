"""The file that gets a row for each episode of a run."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from _dummy_snake import native

from .interrupts import uninterrupted
from .job import Records

FORMATS = {".csv": "csv", ".jsonl": "json", ".ndjson": "json", ".json": "json", ".parquet": "csv"}
ROW_GROUP_CSV_BYTES = 32 << 20

Write = Callable[[bytes], object]


class RowsFile:
    """Made once there are results, so that a run that is refused leaves an old file as it was."""

    def __init__(self, out: str | os.PathLike[str], overwrite: bool, run: native.Run) -> None:
        path = Path(out)
        suffix = path.suffix.lower()
        if suffix not in FORMATS:
            raise ValueError(f"out must name a .csv, .jsonl or .parquet file, not {str(path)!r}")
        if not isinstance(overwrite, bool | np.bool_):
            raise TypeError(f"overwrite must be True or False, not {overwrite!r}")
        if path.is_dir():
            raise IsADirectoryError(f"{str(path)!r} is a folder; name a file")
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {str(path.parent)!r}")
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{str(path)!r} exists; pass overwrite=True to replace it")
        self._path, self._overwrite, self._run = path.absolute(), overwrite, run
        self._format = FORMATS[suffix]
        self._writer = contextmanager(_parquet_writer() if suffix == ".parquet" else _text_writer)
        self._opened = ExitStack()
        self._write: Write | None = None

    def append(self, records: Records) -> None:
        """Write the records that follow those that the run has been told of."""
        self._open()(self._run.rows(self._format, records))

    def _open(self) -> Write:
        if self._write is None:
            file = self._opened.enter_context(self._path.open("wb" if self._overwrite else "xb"))
            header = native.Run.header(self._format)
            self._write = self._opened.enter_context(self._writer(file, header))
        return self._write

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with uninterrupted(), self._opened:
            if isinstance(error, KeyboardInterrupt):
                self._open()


def _text_writer(file: BinaryIO, header: bytes) -> Iterator[Write]:
    file.write(header)
    yield file.write


def _parquet_writer() -> Callable[[BinaryIO, bytes], Iterator[Write]]:
    """A writer that takes CSV, so that the columns are defined once, in the engine."""
    try:
        import pyarrow as pa
        from pyarrow import csv, parquet
    except ImportError as error:
        raise ImportError("Parquet needs pyarrow: pip install 'dummy-snake[parquet]'") from error
    types = {"seed": pa.uint64(), "ending": pa.string(), "reward": pa.float64()}

    def writer(file: BinaryIO, header: bytes) -> Iterator[Write]:
        names = header.decode().strip().split(",")
        schema = pa.schema([(name, types.get(name, pa.int64())) for name in names])
        options = csv.ConvertOptions(column_types=schema)
        unwritten = bytearray()

        def flush() -> None:
            # Arrow's threads may drop the text late. If Python owned it, that could abort the exit.
            text = pa.BufferOutputStream()
            text.writelines([header, unwritten])
            # Not `read_csv`, which takes Ctrl-C for itself and gives up.
            reader = csv.open_csv(pa.BufferReader(text.getvalue()), convert_options=options)
            groups.write_table(reader.read_all())
            unwritten.clear()

        def write(rows: bytes) -> None:
            unwritten.extend(rows)
            if len(unwritten) >= ROW_GROUP_CSV_BYTES:
                flush()

        with parquet.ParquetWriter(file, schema) as groups:
            try:
                yield write
            finally:
                flush()

    return writer
