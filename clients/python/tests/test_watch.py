"""What `serve --watch` tells its page, the metrics beside it, and the names of pools."""

import json
import pickle
import re
import socket
import urllib.request
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from dm_env_rpc.v1.dm_env_adaptor import create_and_join_world
from openenv.core import GenericEnvClient
from runs import wait_until
from support import COMMAND, ENV_ID, HEAVY, PATIENCE_SECS, output_of, serving
from watching import Refused, ask, fetch, latest, play
from worlds import connected

import dummy_snake

ENDINGS = ["step_limit", "wall", "body", "cleared", "timeout"]
LEVEL = {"size": 5, "apples": 2, "level": 7}
FOLLOWED = 16


@pytest.fixture(scope="module")
def watched():
    with serving("--watch") as server:
        yield server


@pytest.fixture
def pool(request, watched, closed_later):
    """Makes envs that have the test's name, and gives them with their key."""

    def make(num_envs, **settings):
        name = request.node.name[-100:]
        envs = gym.make_vec(ENV_ID, num_envs, address=watched.address, name=name, **settings)
        return closed_later(envs), {"name": name}

    return make


def scored(rows):
    text = "".join(f"{row}\n" for row in rows)
    output = output_of(COMMAND, "score", "-", "--format", "json", input=text)
    return [json.loads(line) for line in output.splitlines()]


def test_the_page_is_off_unless_asked_for(server):
    for path in "/", "/watch/server":
        with pytest.raises(Refused, match="--watch") as refusal:
            fetch(server, path)
        assert refusal.value.status == 404


def test_the_server_prints_the_address_of_a_page_that_reaches_nothing_else(watched):
    assert watched.process.stdout.readline() == f"watch at http://{watched.address}/\n"
    headers, page = fetch(watched, "/")
    assert "default-src 'none'" in headers["content-security-policy"]
    assert b"<title>dummy-snake</title>" in page


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("batch", [{"num_envs": 70, "size": 3, "apples": 1}, HEAVY])
def test_the_curves_sum_to_what_the_client_saw(watched, pool, mode, batch):
    rewards = {"apple": 2, "crash": -3, "step": -0.25, "clear": 7}
    limits = {"max_idle_steps": 4, "max_episode_steps": 6}
    envs, key = pool(**batch, autoreset_mode=mode, rewards=rewards, **limits)
    episodes = play(envs, 40)

    reply = ask(watched, "pool", pool=key)
    assert (reply["steps"], reply["episodes"]) == (40 * envs.num_envs, len(episodes))
    curves, start = reply["curves"], 0
    for index, steps in enumerate(curves["steps"]):
        own = [one for one in episodes if start < one.pool_steps <= steps]
        assert curves["returns"][index] == pytest.approx(np.mean([one.reward for one in own]))
        assert curves["moves"][index] == pytest.approx(np.mean([one.moves for one in own]))
        for number, ending in enumerate(ENDINGS):
            share = np.mean([one.ending == number for one in own])
            assert curves["endings"][ending][index] == pytest.approx(share)
        start = steps
    assert start == episodes[-1].pool_steps


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("actions", ["relative", "absolute"])
def test_sampled_episodes_are_those_that_were_played(watched, pool, mode, actions):
    envs, key = pool(20, size=4, apples=6, respawn=True, actions=actions, autoreset_mode=mode)
    episodes = [one for one in play(envs, 30) if one.env < FOLLOWED]

    by_env = sorted({one.env: one for one in episodes}.items())
    replies = latest(watched, key, range(20))
    scores = scored(reply["row"] for reply in replies)
    assert len(by_env) == FOLLOWED
    for (_, one), reply, score in zip(by_env, replies, scores, strict=True):
        assert (reply["level"], reply["result"]["episode_return"]) == (one.level, one.reward)
        assert (score["seconds"], score["length"]) == (one.moves, one.length)
        assert score["ending"] == reply["timeline"]["ending"] == ENDINGS[one.ending]
    # Ranks are of recent episodes, which on a slow machine are not all of them.
    best = ask(watched, "episode", pool=key, rank="best", index=0)
    worst = ask(watched, "episode", pool=key, rank="worst", index=0)
    last = [one.reward for one in episodes[-32:]]
    assert worst["result"]["episode_return"] <= min(last) < max(last)
    assert best["result"]["episode_return"] >= max(last)


def test_a_timeline_draws_each_state_of_the_env(watched, pool):
    envs, key = pool(1, size=5, apples=3, respawn=True, max_episode_steps=60)
    envs.reset(seed=1, options={"apples": [(1, 3), (4, 4)]})
    states = envs.state()
    for _ in range(50):
        envs.step(envs.agent_actions("cycle"))
        states += envs.state()

    [reply] = latest(watched, key, [0, 0])
    timeline = reply["timeline"]
    assert reply["result"] is None
    assert scored([reply["row"]])[0]["length"] == len(states[-1].snake) > 3
    for second, state in enumerate(states):
        snake = timeline["path"][second::-1][: timeline["lengths"][second]]
        apples = [at for at, born, eaten in timeline["apples"] if born <= second < (eaten or 99)]
        assert [divmod(place, 7) for place in snake] == list(state.snake)
        assert sorted(divmod(place, 7) for place in apples) == sorted(state.apples)


def test_a_sample_has_the_apples_of_its_curriculum(watched, pool):
    envs, key = pool(2, size=4, apples=1)
    envs.set_curriculum(apples=9, indices=[1])
    play(envs, 30)
    replies = latest(watched, key, range(2))
    assert [len(reply["timeline"]["apples"]) for reply in replies] == [1, 9]
    assert [json.loads(reply["row"])["settings"]["apples"] for reply in replies] == [1, 9]


def test_a_restored_episode_counts_and_is_not_sampled(watched, pool):
    envs, key = pool(1, size=4, apples=[(4, 4)])
    envs.reset(seed=0)
    envs.step([0])
    envs.restore(envs.snapshot())
    assert envs.step([1])[2].all()
    assert ask(watched, "pool", pool=key)["episodes"] == 1
    assert latest(watched, key, [0]) == []
    with pytest.raises(Refused, match="no such episode"):
        ask(watched, "episode", pool=key, rank="best", index=0)


def test_a_pool_with_too_many_apples_to_draw_still_has_its_curves(watched, pool):
    envs, key = pool(1, size=300, apples=70_000, observation="window")
    ended = len(play(envs, 30))
    reply = ask(watched, "pool", pool=key, envs=[0])
    assert (reply["latest"], reply["episodes"]) == ({"0": None}, ended)


def test_the_episodes_of_one_request_share_the_memory_of_a_board(closed_later):
    with serving("--watch", "--memory-max-mib", "10") as server:
        settings = {"size": 1024, "apples": 1, "observation": "window", "name": "vast"}
        play(closed_later(gym.make_vec(ENV_ID, 6, address=server.address, **settings)), 3)
        replies = latest(server, {"name": "vast"}, range(6))
        assert [reply["env"] for reply in replies] == list(range(6))


def test_watching_shows_no_id_and_renews_no_lease():
    with serving("--watch", "--lease-secs", "2") as server:
        envs = gym.make_vec(ENV_ID, 2, address=server.address, name="brief")
        play(envs, 5)
        replies = []

        def is_gone():
            try:
                replies.append(ask(server, "server"))
                replies.append(ask(server, "pool", pool={"name": "brief"}, envs=[0]))
            except Refused:
                return True
            return False

        wait_until(is_gone)
        assert not re.search(r"[0-9a-f]{32}", json.dumps(replies))
        wait_until(lambda: ask(server, "server")["memory_bytes"] == 0)
        envs.close()


def test_a_world_is_shown_as_a_pool_of_one_env():
    with serving("--watch") as server, connected(server.address) as stream:
        world, _ = create_and_join_world(stream, {"size": 4, "apples": 1}, {})
        world.reset()
        while not world.step({"action": 1}).last():
            pass
        (shown,) = ask(server, "server")["pools"]
        assert (shown["kind"], shown["episodes"], shown["mean_return"]) == ("world", 1, -1)


def test_an_openenv_session_is_shown_as_a_pool_of_one_env():
    with (
        serving("--watch") as server,
        GenericEnvClient(base_url=f"http://{server.address}").sync() as session,
    ):
        session.reset(board="4  1  1 3")
        assert session.step({"message": "RR"}).done
        (shown,) = ask(server, "server")["pools"]
        assert (shown["kind"], shown["episodes"], shown["mean_return"]) == ("session", 1, 1)


def test_a_watcher_that_never_reads_holds_up_no_trainer(closed_later):
    with serving("--watch", "--connection-threads", "1") as server:
        settings = {"size": 256, "apples": 60000, "observation": "window", "name": "crowded"}
        envs = closed_later(gym.make_vec(ENV_ID, 2, address=server.address, **settings))
        play(envs, 5)
        body = json.dumps({"pool": {"name": "crowded"}, "envs": [0]})
        request = f"POST /watch/pool HTTP/1.1\r\ncontent-length: {len(body)}\r\n\r\n{body}"
        with socket.create_connection(server.address.split(":"), PATIENCE_SECS) as watcher:
            # Each reply is about a megabyte, so together they overfill the socket.
            watcher.sendall(100 * request.encode())
            assert watcher.recv(12) == b"HTTP/1.1 200"
            play(envs, 200)
            assert ask(server, "pool", pool={"name": "crowded"})["steps"] == 2 * 205


def test_a_name_survives_pickling_and_recovery(mortal, closed_later):
    mortal.flags = ("--watch",)
    mortal.restart()
    envs = closed_later(gym.make_vec(ENV_ID, 2, address=mortal.address, name="ppo-3"))
    play(envs, 3)
    closed_later(pickle.loads(pickle.dumps(envs)))
    closed_later(gym.make(ENV_ID, address=mortal.address, name="one"))
    assert sorted(one["name"] for one in ask(mortal, "server")["pools"]) == ["one", *2 * ["ppo-3"]]
    mortal.restart()
    envs.step([0, 0])
    assert [one["name"] for one in ask(mortal, "server")["pools"]] == ["ppo-3"]


@pytest.mark.parametrize(
    ("name", "error"), [("x" * 101, ValueError), ("a\nb", ValueError), (3, TypeError)]
)
def test_a_bad_name_is_refused(server, name, error):
    with pytest.raises(error, match="name must be"):
        gym.make(ENV_ID, address=server.address, name=name)


def test_every_call_needs_the_token(tmp_path):
    (tmp_path / "token").write_text("sesame")
    with serving("--watch", "--token-file", tmp_path / "token") as server:
        for endpoint in "server", "pool", "episode", "play", "rival":
            with pytest.raises(Refused, match="needs a token"):
                ask(server, endpoint)
        assert ask(server, "server", token="sesame")["pool_count"] == 0


def test_the_workbench_agrees_with_the_scorer_and_the_solver(watched):
    own = ask(watched, "play", start=LEVEL, moves="R4 D1", notation="absolute")
    (score,) = scored([json.dumps({**LEVEL, "script": "R4 D1", "moves": "absolute"})])
    assert (own["written"], own["timeline"]["cleared_at"]) == (5, score["cleared_at"])
    assert len(own["timeline"]["lengths"]) - 1 == score["seconds"]
    assert divmod(own["timeline"]["crash"], 7) == (6, 5)

    board = "6 2 3 4 2 5"
    shortest = ask(watched, "rival", start={"game": board})
    assert shortest["proved"]
    assert shortest["timeline"]["cleared_at"] == dummy_snake.solve(board).steps
    for agent in "greedy", "cycle", "expert":
        reply = ask(watched, "rival", start={"game": board}, agent=agent)
        assert reply["timeline"]["cleared_at"] >= shortest["timeline"]["cleared_at"]


def test_a_game_that_never_ends_is_cut(watched):
    start = {"size": 4, "apples": 0}
    timeline = ask(watched, "play", start=start, moves="S R90000", notation="relative")["timeline"]
    assert (timeline["is_cut"], len(timeline["lengths"])) == (True, 2**16 + 1)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"size": 1}, "size must be from 2"),
        ({"level": -1}, "level must be from 0"),
        ({"size": 1024, "apples": 70000}, "at most 65536 apples"),
        ({"game": "4 1 9 9"}, "line 1, column 5"),
        ({"sise": 4}, "unknown field"),
    ],
)
def test_the_workbench_refuses_a_bad_start(watched, start, message):
    with pytest.raises(Refused, match=message):
        ask(watched, "play", start=start, moves="", notation="turns")


@pytest.mark.parametrize(
    ("limit", "agent"),
    [("--runs-max=0", None), ("--runs-max=0", "greedy"), ("--memory-max-mib=64", None)],
)
def test_the_workbench_keeps_to_the_limits(limit, agent):
    with serving("--watch", limit) as server, pytest.raises(Refused, match=limit.split("=")[0]):
        ask(server, "rival", start=LEVEL, agent=agent)


def test_metrics_count_episodes_steps_and_streamed_requests(closed_later):
    with socket.socket() as placeholder:
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        placeholder.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{placeholder.getsockname()[1]}"
        with serving("--metrics-listen", address) as server:
            settings = {"size": 3, "apples": 1, "max_idle_steps": 4, "max_episode_steps": 5}
            envs = closed_later(gym.make_vec(ENV_ID, 200, address=server.address, **settings))
            episodes = play(envs, 50)
            with urllib.request.urlopen(f"http://{address}", timeout=PATIENCE_SECS) as page:
                lines = page.read().decode().splitlines()

    for number, count in Counter(one.ending for one in episodes).items():
        assert f'dummy_snake_episodes_total{{ending="{ENDINGS[number]}"}} {count}' in lines
    assert 'dummy_snake_stream_requests_total{method="Play",kind="step"} 50' in lines
    assert 'dummy_snake_step_seconds_bucket{le="+Inf"} 50' in lines
