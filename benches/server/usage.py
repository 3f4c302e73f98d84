"""What a process holds, as Linux reports it."""

from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    rss_mib: float
    threads: int
    descriptors: int

    def row(self, name: str) -> str:
        return f"| {name} | {self.rss_mib:.1f} | {self.threads} | {self.descriptors} |"


def usage_of(pid: int) -> Usage:
    folder = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    rss_mib = int(status["VmRSS"].split()[0]) / 1024
    return Usage(rss_mib, int(status["Threads"]), len(list((folder / "fd").iterdir())))
