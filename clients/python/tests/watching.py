"""Asks a server what its live page asks, and plays episodes to compare the answers with."""

import json
import urllib.error
import urllib.request
from dataclasses import dataclass

import numpy as np
from support import PATIENCE_SECS


class Refused(Exception):
    def __init__(self, status, detail):
        super().__init__(detail)
        self.status = status


def fetch(server, path, body=None, token=None):
    headers = {"authorization": f"Bearer {token}"} if token else {}
    request = urllib.request.Request(f"http://{server.address}{path}", body, headers)
    try:
        with urllib.request.urlopen(request, timeout=PATIENCE_SECS) as response:
            return response.headers, response.read()
    except urllib.error.HTTPError as error:
        with error:
            raise Refused(error.code, json.load(error)["detail"]) from None


def ask(server, endpoint, token=None, **request):
    return json.loads(fetch(server, f"/watch/{endpoint}", json.dumps(request).encode(), token)[1])


def latest(server, key, envs):
    """The latest episode of each of these envs that has one, as its tile gets it."""
    return list(ask(server, "pool", pool=key, envs=list(envs))["latest"].values())


@dataclass
class Episode:
    env: int
    pool_steps: int
    reward: float
    moves: int
    length: int
    level: int
    ending: int


def play(envs, steps):
    """The episodes that end in this many steps of random play, in order."""
    envs.reset(seed=0)
    generator, totals, episodes = np.random.default_rng(0), np.zeros(envs.num_envs), []
    for step in range(1, steps + 1):
        actions = generator.integers(envs.single_action_space.n, size=envs.num_envs)
        _, rewards, terminated, truncated, info = envs.step(actions)
        totals += rewards
        ended, info = terminated | truncated, info.get("final_info", info)
        for env in np.flatnonzero(ended).tolist():
            numbers = (int(info[key][env]) for key in ("time", "length", "level", "ending"))
            episodes.append(Episode(env, step * envs.num_envs, totals[env], *numbers))
        totals[ended] = 0
        if envs.autoreset_mode.value == "Disabled" and ended.any():
            envs.reset(options={"reset_mask": ended})
    return episodes
