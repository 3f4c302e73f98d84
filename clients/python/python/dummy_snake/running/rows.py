"""The file that gets a row for each episode of a run."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from _dummy_snake import native

from ..extras import needs_extra
from ..settings import plain
from .job import Keep, Records

FORMATS = {".csv": "csv", ".jsonl": "json", ".ndjson": "json", ".json": "json", ".parquet": "csv"}
ROW_GROUP_CSV_BYTES = 32 << 20
CSV_BLOCK_BYTES = 32 << 20
"""No row may be longer, and one may have ten million moves and a million apples."""
FOOTER_BYTES = 16 << 10
"""For the pages' headers, and for the footer of a file with few groups."""

Write = Callable[[bytes], object]


class RowsFile:
    """Made once there are results, so that a run that is refused leaves an old file as it was."""

    def __init__(
        self, out: str | os.PathLike[str], overwrite: bool, run: native.Run, keep: Keep
    ) -> None:
        path = Path(out)
        suffix = path.suffix.lower()
        if suffix not in FORMATS:
            raise ValueError(f"out must name a .csv, .jsonl or .parquet file, not {str(path)!r}")
        if not isinstance(overwrite := plain(overwrite), bool):
            raise TypeError(f"overwrite must be True or False, not {overwrite!r}")
        if path.is_dir():
            raise IsADirectoryError(f"{str(path)!r} is a folder; name a file")
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {str(path.parent)!r}")
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{str(path)!r} exists; pass overwrite=True to replace it")
        self._path, self._overwrite, self._run = path.absolute(), overwrite, run
        self._format = FORMATS[suffix]
        self._header = native.Run.header(self._format, keep)
        self._writer = contextmanager(_parquet_writer() if suffix == ".parquet" else _text_writer)
        self._opened = ExitStack()
        self._write: Write | None = None

    def append(self, records: Records) -> None:
        """Write the records that follow those that the run has been told of."""
        self._open()(self._run.rows(self._format, records))

    def _open(self) -> Write:
        if self._write is None:
            file = self._opened.enter_context(closing(native.RowsFile(self._path, self._overwrite)))
            self._write = self._opened.enter_context(self._writer(file, self._path, self._header))
        return self._write

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._opened:
            if isinstance(error, KeyboardInterrupt):
                self._open()


def _text_writer(file: native.RowsFile, _path: Path, header: bytes) -> Iterator[Write]:
    file.append(header)
    yield file.append


def _parquet_writer() -> Callable[[native.RowsFile, Path, bytes], Iterator[Write]]:
    """A writer that takes CSV, so that the columns are defined once, in the engine."""
    with needs_extra("parquet", "Parquet"):
        import pyarrow as pa
        from pyarrow import csv, parquet
    texts = dict.fromkeys(("ending", "settings", "script", "moves"), pa.string())
    types = {"seed": pa.uint64(), "reward": pa.float64(), **texts}

    def writer(room: native.RowsFile, path: Path, header: bytes) -> Iterator[Write]:
        names = header.decode().strip().split(",")
        schema = pa.schema([(name, types.get(name, pa.int64())) for name in names])
        options = csv.ConvertOptions(column_types=schema)
        unwritten = bytearray()

        def flush() -> None:
            # Arrow's threads may drop the text late. If Python owned it, that could abort the exit.
            text = pa.BufferOutputStream()
            text.writelines([header, unwritten])
            # Not `read_csv`, which takes Ctrl-C for itself and gives up.
            blocks = csv.ReadOptions(block_size=CSV_BLOCK_BYTES)
            reader = csv.open_csv(pa.BufferReader(text.getvalue()), blocks, convert_options=options)
            groups.write_table(reader.read_all())
            unwritten.clear()

        def reserve(csv_bytes: int) -> None:
            """Parquet is unreadable without its footer, so a full disk must strike beforehand."""
            written = file.tell()
            needed = written + written // 100 + 2 * csv_bytes + FOOTER_BYTES
            room.append(bytes(max(needed - path.stat().st_size, 0)))

        def write(rows: bytes) -> None:
            reserve(len(unwritten) + len(rows))
            unwritten.extend(rows)
            if len(unwritten) >= ROW_GROUP_CSV_BYTES:
                flush()

        with path.open("r+b") as file, ExitStack() as finish:
            reserve(0)
            finish.callback(file.truncate)
            groups = finish.enter_context(parquet.ParquetWriter(file, schema))
            finish.callback(flush)
            yield write

    return writer
