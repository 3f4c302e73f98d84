"""OpenEnv's own server, around an env that does no work: every step gives the same observation."""

import socket
from typing import Any

import uvicorn
from openenv.core.env_server import create_fastapi_app
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, Observation, State

from benches.harness import LISTENING
from dummy_snake import tasks

PROMPT = tasks.make("play", [0], respawn=True)[0]["prompt"]


class Reply(Action):
    message: str


class Prompt(Observation):
    prompt: str = PROMPT
    update: str = PROMPT[PROMPT.index("The board,") :]


class Idle(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, *_: Any, **__: Any) -> Prompt:
        return Prompt()

    def step(self, *_: Any, **__: Any) -> Prompt:
        return Prompt(reward=0.0)

    @property
    def state(self) -> State:
        return State()


if __name__ == "__main__":
    app = create_fastapi_app(Idle, Reply, Prompt, max_concurrent_envs=64)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"{LISTENING}127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
