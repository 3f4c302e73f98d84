"""The file that gets a row for each episode of a run."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from _dummy_snake import native

from .job import Records

FORMATS = {".csv": "csv", ".jsonl": "json", ".ndjson": "json", ".json": "json", ".parquet": "csv"}
ROW_GROUP_CSV_BYTES = 32 << 20

Write = Callable[[bytes], object]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block is done, so that the file and the summary agree."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    heard: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if heard:
        handler(signal.SIGINT, None)


@contextmanager
def open_rows(
    out: str | os.PathLike[str], overwrite: bool, run: native.Run
) -> Iterator[Callable[[Records], None]]:
    """Give a function that writes the records that follow those that `run` has been told of."""
    path = Path(out)
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise ValueError(f"out must name a .csv, .jsonl or .parquet file, not {str(path)!r}")
    if not overwrite and os.path.lexists(path):
        raise FileExistsError(f"{str(path)!r} exists; pass overwrite=True to replace it")
    header = native.Run.header(FORMATS[suffix])
    writer = _parquet_writer() if suffix == ".parquet" else _text_writer
    with ExitStack() as stack:
        write: Write | None = None

        def write_records(records: Records) -> None:
            nonlocal write
            # Opened once there are results, so that a run that fails leaves an old file as it was.
            if write is None:
                file = stack.enter_context(path.open("wb" if overwrite else "xb"))
                write = stack.enter_context(contextmanager(writer)(file, header))
            write(run.rows(FORMATS[suffix], records))

        yield write_records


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
            table = csv.read_csv(pa.BufferReader(header + unwritten), convert_options=options)
            groups.write_table(table)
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
