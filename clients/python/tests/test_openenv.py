"""OpenEnv on the real server, through OpenEnv's own tools and MCP's own client."""

import asyncio
import http.client
import json
import ssl
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import gymnasium as gym
import pytest
import trustme
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from openenv.core import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient
from support import ENV_ID, PATIENCE_SECS, needs_signals, output_of, serving
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import dummy_snake
from dummy_snake import tasks

BOARD = "4  2  1 3  3 2"


def client_of(server, **options):
    return GenericEnvClient(base_url=f"http://{server.address}", **options).sync()


def call(server, method, path, body=None, headers=None, tls=None):
    """The status and the JSON of one request."""
    kind, options = (
        (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
    )
    with closing(kind(server.address, timeout=PATIENCE_SECS, **options)) as connection:
        connection.request(method, path, None if body is None else json.dumps(body), headers or {})
        response = connection.getresponse()
        return response.status, json.load(response)


@contextmanager
def talking(server, path="/ws", scheme="ws", **options):
    """A function that sends one message and gives the reply."""
    with connect(f"{scheme}://{server.address}{path}", proxy=None, **options) as socket:

        def ask(message=None):
            if message is not None:
                # A long message can be refused while it is still being sent.
                with suppress(ConnectionClosed):
                    socket.send(message if isinstance(message, str) else json.dumps(message))
            return json.loads(socket.recv(PATIENCE_SECS))

        yield ask


def reset(**data):
    return {"type": "reset", "data": data}


def step(message):
    return {"type": "step", "data": {"message": message}}


def test_the_validator_passes(server):
    openenv = Path(sys.executable).with_name("openenv")
    report = output_of(openenv, "validate", "--url", f"http://{server.address}")
    assert "PASS" in report
    assert "FAIL" not in report


@pytest.mark.parametrize("settings", [{}, {"size": 5, "respawn": True, "rewards": {"step": -0.5}}])
def test_the_generic_client_plays_the_same_episodes_as_grpc(server, closed_later, settings):
    env = gym.make(ENV_ID, address=server.address, actions="absolute", **settings).unwrapped
    closed_later(env)
    with client_of(server) as client:
        for seed in 7, None, None, 8:
            (_, info), result = env.reset(seed=seed), client.reset(seed=seed, **settings)
            assert result.observation["level"] == info["level"]
            while not result.done:
                action = env.agent_actions("greedy")
                _, reward, terminated, truncated, info = env.step(action)
                result = client.step({"message": f"<answer>{'URDL'[action]}</answer>"})
                seen = result.observation
                assert (result.reward, result.done) == (reward, terminated or truncated)
                assert (seen["time"], seen["length"]) == (info["time"], info["length"])
                assert seen["ending"] == dummy_snake.Ending(info["ending"]).name.lower()
                cells = ", ".join(f"({row}, {column})" for row, column in env.state().apples)
                assert result.done or f"Apples: {cells}\n" in seen["prompt"]
            assert client.state()["step_count"] == info["time"]


@pytest.mark.parametrize("kind", ["plan", "predict", "play"])
def test_a_session_and_plain_http_have_the_prompts_and_grades_of_the_package(server, kind):
    with client_of(server) as client:
        for task in tasks.make(kind, range(3), size=8, apples=5):
            arguments = {"task": kind, "level": task["level"], "size": 8, "apples": 5}
            board = dummy_snake.board(task["level"], size=8, apples=5)
            best = dummy_snake.solve(board, moves="absolute").script
            right = str(dummy_snake.score(task["game"]).seconds) if kind == "predict" else best
            assert (
                call(server, "POST", "/reset", arguments)[1]["observation"]["prompt"]
                == task["prompt"]
            )
            for reply in right, "D7 " + "U".join(["R7"] * 2), "3", "Hello \ud83d", None:
                assert client.reset(**arguments).observation["prompt"] == task["prompt"]
                result, grade = client.step({"message": reply}), tasks.grade(task, reply)
                assert grade.items() <= {**result.observation, "reward": result.reward}.items()
                assert result.done == ("update" not in grade)
                _, alone = call(
                    server, "POST", "/step", {"action": {"message": reply}, **arguments}
                )
                assert (alone["observation"], alone["reward"]) == (
                    result.observation,
                    result.reward,
                )


def test_the_longest_reply_gets_its_verdict_however_it_is_escaped(server):
    with talking(server) as ask:
        ask(reset(task="plan", board=BOARD))
        ending = "<answer>RRDDL</answer>"
        assert ask(step("\1" * (2**20 - len(ending)) + ending))["data"]["reward"] == 1
        assert "at most 8388608 bytes" in ask(step("x" * 2**23))["data"]["message"]


def test_a_bad_message_gets_its_code_and_changes_nothing(server):
    with talking(server) as ask:
        assert ask(step("R"))["data"]["code"] == "EXECUTION_ERROR"
        ask(reset(board=BOARD, episode_id="mine"))
        ask(step("RR"))
        for message, code, words in [
            ("{", "INVALID_JSON", "JSON"),
            ({"type": "jump"}, "UNKNOWN_TYPE", "reset, step"),
            ({"type": "step", "data": {"move": "R"}}, "VALIDATION_ERROR", "`move`"),
            ({"type": "step"}, "VALIDATION_ERROR", "message"),
            (reset(sise=6), "VALIDATION_ERROR", "sise"),
            (reset(size="six"), "VALIDATION_ERROR", "size"),
            (reset(size=5, level=-1), "VALIDATION_ERROR", "level"),
            (reset(task="plan", respawn=True), "VALIDATION_ERROR", "respawn"),
        ]:
            reply = ask(message)
            assert (reply["type"], reply["data"]["code"]) == ("error", code)
            assert words in reply["data"]["message"]
        assert ask({"type": "state"})["data"] == {"episode_id": "mine", "step_count": 1}
        assert ask(step("DDL"))["data"]["observation"]["verdict"] == "correct"
        assert "the task is over" in ask(step("R"))["data"]["message"]


def test_a_step_over_http_is_never_graded_on_some_other_level(server):
    status, body = call(server, "POST", "/step", {"action": {"message": "R"}})
    assert (status, "`level`" in body["detail"]) == (422, True)


def test_openenvs_tool_client_plays_and_cannot_trade_a_trainers_task(server):
    with MCPToolClient(base_url=f"http://{server.address}").sync() as client:
        assert [tool.name for tool in client.list_tools()] == ["new_task", "look", "answer"]
        started = client.call_tool("new_task", task="plan", board=BOARD)
        assert client.call_tool("look") == started
        assert client.call_tool("answer", message="RRDDL")["reward"] == 1
        assert client.call_tool("look")["reward"] is None

        with pytest.raises(RuntimeError, match="sets the rewards"):
            client.call_tool("new_task", rewards={"apple": 1000})

        prompt = client.reset(task="predict", level=1).observation.prompt
        assert client.call_tool("look")["observation"]["prompt"] == prompt
        with pytest.raises(RuntimeError, match="from its trainer"):
            client.call_tool("new_task", size=2)


def test_mcps_own_client_plays(server):
    async def play():
        async with (
            streamable_http_client(f"http://{server.address}/mcp") as (reading, writing, *_),
            ClientSession(reading, writing) as session,
        ):
            await session.initialize()
            assert len((await session.list_tools()).tools) == 3
            await session.call_tool("new_task", {"board": BOARD})
            return await session.call_tool("answer", {"message": "RRDDL"})

    assert "cleared after 5 moves" in asyncio.run(play()).content[0].text


def test_tools_also_work_as_actions_and_over_a_websocket_of_their_own(server):
    use = {"name": "new_task", "arguments": {"board": BOARD}}
    with talking(server, "/mcp") as ask:
        reply = ask({"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": use})
        assert (reply["id"], reply["result"]["data"]["done"]) == (4, False)
        assert ask({"jsonrpc": "2.0", "id": 5, "method": "jump"})["error"]["code"] == -32601
    with talking(server) as ask:
        ask(reset(board=BOARD))
        action = {"type": "call_tool", "tool_name": "answer", "arguments": {"message": "RR"}}
        assert ask({"type": "step", "data": action})["data"]["reward"] == 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "rebound.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "snake"}, 200),
    ],
    ids=str,
)
def test_a_page_of_another_site_is_kept_out(server, headers, status):
    assert call(server, "POST", "/reset", {}, headers)[0] == status


def test_a_websocket_checks_its_origin_and_a_named_host_is_let_in():
    with serving("--allow-host", "snake.example") as server:
        assert call(server, "GET", "/schema", headers={"Host": "SNAKE.example:80"})[0] == 200
        with pytest.raises(InvalidStatus, match="403"), talking(server, origin="http://a.example"):
            pass


def test_the_token_and_tls_guard_all_but_health(tmp_path):
    authority, pem, tls = trustme.CA(), tmp_path / "server.pem", ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(tls)
    (tmp_path / "token").write_text("s3cret")
    bearer = {"Authorization": "Bearer s3cret"}
    with serving("--token-file", tmp_path / "token", "--tls-cert", pem, "--tls-key", pem) as server:
        assert call(server, "GET", "/health", tls=tls)[0] == 200
        for method, path in ("GET", "/schema"), ("POST", "/reset"), ("POST", "/mcp"):
            assert call(server, method, path, tls=tls)[0] == 401
            assert call(server, method, path, headers=bearer, tls=tls)[0] == 200
        with pytest.raises(InvalidStatus, match="401"), talking(server, scheme="wss", ssl=tls):
            pass
        with talking(server, scheme="wss", ssl=tls, additional_headers=bearer) as ask:
            assert ask(reset())["type"] == "observation"


def wait_for_room(server):
    deadline = time.monotonic() + PATIENCE_SECS
    while call(server, "POST", "/reset")[0] != 200:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_session_counts_as_a_pool_until_its_socket_or_its_lease_ends():
    with serving("--pools-max", "1", "--lease-secs", "2") as server:
        with talking(server) as ask:
            assert ask(reset(size=5))["type"] == "observation"
            with talking(server) as other:
                assert other()["data"]["code"] == "CAPACITY_REACHED"
            with pytest.raises(MemoryError, match="--pools-max"):
                gym.make(ENV_ID, address=server.address, recovery_secs=0)
        wait_for_room(server)
        create = {"jsonrpc": "2.0", "id": 1, "method": "openenv/session/create"}
        session_id = call(server, "POST", "/mcp", create)[1]["result"]["session_id"]
        assert call(server, "POST", "/reset")[0] == 503
        wait_for_room(server)
        with talking(server, f"/ws?session_id={session_id}") as ask:
            assert ask(reset())["data"]["code"] == "SESSION_ERROR"


def test_a_websocket_keeps_its_place_among_the_connections():
    with serving("--connections-max", "1") as server, talking(server) as ask:
        ask(reset())
        status, body = call(server, "GET", "/schema")
        assert (status, "--connections-max" in body["detail"]) == (503, True)


def test_messages_count_against_the_memory():
    with serving("--memory-max-mib", "8") as server:
        for message in step("x" * 2**22), reset(apples=[{"a": 0}] * 20_000):
            with talking(server) as ask:
                assert "--memory-max-mib" in ask(message)["data"]["message"]
        wait_for_room(server)


@needs_signals
def test_a_server_that_stops_says_so_and_does_not_wait_for_idle_sessions():
    with serving("--drain-secs", "600") as server, talking(server) as ask:
        ask(reset())
        server.process.terminate()
        with pytest.raises(ConnectionClosed, match="going away"):
            ask()
        assert server.process.wait(PATIENCE_SECS) == 0
