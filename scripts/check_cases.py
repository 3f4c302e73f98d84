"""Check that each NAME.in of a folder scores NAME.out from the command, gRPC and Python."""

import argparse
import subprocess
import sys
from pathlib import Path

import dummy_snake

COMMAND = str(Path(sys.executable).with_name("dummy-snake"))


def scores(game: Path, address: str) -> dict[str, int]:
    def command(*flags: str) -> int:
        return int(subprocess.check_output([COMMAND, "score", *flags, game]))

    return {
        "command": command(),
        "command over gRPC": command("--server", address),
        "Python": dummy_snake.score(game).seconds,
        "Python over gRPC": dummy_snake.score(game, address=address).seconds,
    }


def passes(game: Path, address: str) -> bool:
    expected = int(game.with_suffix(".out").read_text())
    wrong = {way: score for way, score in scores(game, address).items() if score != expected}
    print(f"{game.name}: expected {expected}, {f'got {wrong}' if wrong else 'ok'}")
    return not wrong


def main(folder: Path) -> None:
    games = sorted(folder.glob("*.in"))
    if not games:
        sys.exit(f"{folder} has no NAME.in files")
    serve = [COMMAND, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().removeprefix("listening on ").strip()
            failures = sum(not passes(game, address) for game in games)
        finally:
            server.terminate()
    if failures:
        sys.exit(f"{failures} of {len(games)} cases failed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
