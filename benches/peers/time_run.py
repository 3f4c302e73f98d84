"""Measure `dummy-snake run`, the start of its process included."""

import json
import subprocess

from benches.harness import COMMAND, SIZE, arguments, report_rate

EPISODES = 10_000_000


def main(threads: int | None = None) -> None:
    command = [COMMAND, "run", "--agent", "random", "--size", str(SIZE), "--respawn"]
    command += ["--format", "json", "--episodes", str(EPISODES)]
    command += [] if threads is None else ["--threads", str(threads)]

    def run(seed: int) -> int:
        return int(json.loads(subprocess.check_output([*command, "--seed", str(seed)]))["steps"])

    report_rate(run, range(100))


if __name__ == "__main__":
    main(**arguments())
