"""What an operator sees of a server: its log, its metrics, its environment and its end."""

import json
import os
import re
import subprocess
from contextlib import closing, contextmanager
from urllib.request import ProxyHandler, build_opener

import grpc
import gymnasium as gym
import pytest
from support import COMMAND, ENV_ID, PATIENCE_SECS, ROOT, needs_signals, output_of

import dummy_snake

PAGE = (ROOT / "docs/service.md").read_text("utf-8")


@contextmanager
def logging_server(*flags, **variables):
    environment = {**os.environ, "DUMMY_SNAKE_LISTEN": "127.0.0.1:0", **variables}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "serve", *flags], env=environment, **pipes) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def rest_of_the_log(process):
    process.terminate()
    lines = process.stderr.read().splitlines()
    assert process.wait(PATIENCE_SECS) == 0
    return lines


@needs_signals
def test_the_log_is_json_and_names_the_limit_of_a_refusal():
    with logging_server(DUMMY_SNAKE_POOL_ENVS_MAX="4") as (process, address):
        with pytest.raises(ValueError, match="--pool-envs-max"):
            gym.make_vec(ENV_ID, 5, address=address)
        events = [json.loads(line) for line in rest_of_the_log(process)]
    assert [event["message"] for event in events] == ["serving", "refused", "draining", "stopped"]
    assert (events[0]["address"], events[1]["limit"]) == (address, "--pool-envs-max")


@needs_signals
def test_a_flag_wins_over_the_environment():
    with logging_server("--log-format", "text", DUMMY_SNAKE_LOG_FORMAT="json") as (process, _):
        assert " INFO serving address=" in rest_of_the_log(process)[0]


def test_each_flag_has_its_variable_and_is_documented():
    usage = output_of(COMMAND, "serve", "--help")
    flags = re.findall(r"^ +--([a-z-]+)", usage, re.MULTILINE)
    assert "lease-secs" in flags
    for flag in flags:
        assert f"DUMMY_SNAKE_{flag.upper().replace('-', '_')}" in usage
        assert f"--{flag}" in PAGE


def test_a_log_that_nobody_reads_does_not_stall_the_server():
    with logging_server("--runs-max", "0", "--pools-max", "0") as (_, address):
        # More than a pipe holds.
        for _ in range(1000):
            with pytest.raises(MemoryError, match="--pools-max"):
                dummy_snake.DummySnakeEnv(address=address)
        assert dummy_snake.score("2 0 0", address=address).seconds == 2


def test_metrics_count_what_clients_do():
    with logging_server("--metrics-listen", "127.0.0.1:0", "--pools-max", "1") as (
        process,
        address,
    ):
        url = f"http://{json.loads(process.stderr.readline())['address']}/metrics"
        with closing(gym.make_vec(ENV_ID, 8, address=address)) as envs:
            envs.reset()
            for _ in range(3):
                envs.step([0] * 8)
            with pytest.raises(MemoryError):
                gym.make(ENV_ID, address=address)
            dummy_snake.score("2 0 0", address=address)
            dummy_snake.run("random", episodes=7, address=address)
            with build_opener(ProxyHandler({})).open(url, timeout=PATIENCE_SECS) as response:
                page = response.read().decode()
    values = dict(re.findall(r"^dummy_snake_(\S+) (\S+)$", page, re.MULTILINE))
    expected = {
        "pools": "1",
        "pools_max": "1",
        "runs": "0",
        "env_steps_total": "24",
        "games_total": "1",
        "run_episodes_total": "7",
        'refusals_total{limit="--pools-max"}': "1",
        'calls_total{method="/dummy_snake.v1.EnvService/Play"}': "2",
        'calls_total{method="/dummy_snake.v1.EnvService/Step"}': "0",
    }
    assert {name: values.get(name) for name in expected} == expected
    assert float(values["memory_bytes"]) > 0
    for name in {re.sub(r"(_bucket|_sum|_count)?({.*)?$", "", name) for name in values}:
        assert f"`dummy_snake_{name.removesuffix('_max')}`" in PAGE
        assert f"# HELP dummy_snake_{name} " in page


@pytest.mark.parametrize("timeout", [None, PATIENCE_SECS])
@pytest.mark.parametrize(
    ("method", "code"),
    [("/grpc.health.v1.Health/Check", "NOT_FOUND"), ("/no.such.Service/Call", "UNIMPLEMENTED")],
)
def test_a_refusal_in_the_headers_keeps_its_code_under_a_deadline(server, method, code, timeout):
    unknown_service = b"\x0a\x01x"
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as refused:
        channel.unary_unary(method)(unknown_service, timeout=timeout)
    assert refused.value.code().name == code


def test_the_unit_names_its_credentials_as_every_systemd_with_them_understands():
    assert "${CREDENTIALS_DIRECTORY}/token" in PAGE
    assert "%d" not in PAGE


def test_metrics_stay_on_loopback_unless_the_network_is_trusted():
    command = [COMMAND, "serve", "--listen", "127.0.0.1:0", "--metrics-listen", "0.0.0.0:0"]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECS, check=False
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "--trusted-network" in done.stderr


@needs_signals
def test_an_open_stream_is_served_while_the_server_drains():
    with logging_server("--drain-secs", "600") as (process, address):
        with closing(gym.make_vec(ENV_ID, 2, address=address, recovery_secs=0)) as envs:
            envs.reset()
            process.terminate()
            while json.loads(process.stderr.readline())["message"] != "draining":
                pass
            with pytest.raises(ConnectionError):
                gym.make(ENV_ID, address=address, recovery_secs=0)
            assert list(envs.step([0, 0])[4]["time"]) == [1, 1]
        assert process.wait(PATIENCE_SECS) == 0
