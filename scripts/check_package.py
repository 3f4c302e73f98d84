"""Check an installed package: its files, a score, and one episode in-process and on a server."""

import sys
from importlib.metadata import distribution

import gymnasium as gym

import dummy_snake

OURS = ("dummy_snake/", "_dummy_snake/", "dummy_snake-")
COMMANDS = ("../../../bin/dummy-snake", "../../Scripts/dummy-snake.exe")


def episode(address: str | None) -> list[bytes]:
    env = gym.make("DummySnake-v0", address=address).unwrapped
    assert isinstance(env, dummy_snake.DummySnakeEnv)
    observation, info = env.reset(seed=0)
    seen = [observation.tobytes()]
    while info["ending"] == dummy_snake.Ending.RUNNING:
        observation, *_, info = env.step(env.agent_actions("expert"))
        seen.append(observation.tobytes())
    env.close()
    assert info["ending"] == dummy_snake.Ending.CLEARED, info
    return seen


def check_files() -> None:
    package = distribution("dummy-snake")
    files = {str(file) for file in package.files or ()}
    typing = {"dummy_snake/py.typed", "_dummy_snake/py.typed", "_dummy_snake/native.pyi"}
    assert typing <= files, f"missing: {typing - files}"
    stray = [file for file in files if not file.startswith(OURS + COMMANDS)]
    assert not stray, f"stray: {stray}"
    assert "MIT" in (package.read_text("licenses/LICENSE") or ""), "no licence"
    assert "\n# dummy-snake\n" in (package.read_text("METADATA") or ""), "no README"


if __name__ == "__main__":
    assert episode(None) == episode(sys.argv[1])
    assert dummy_snake.score("5 2 1 3 4 2 1 3 D").seconds == 8
    check_files()
