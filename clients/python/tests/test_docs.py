"""The examples, run as they are written."""

import json
import os
import re
import shutil
import sys

import pytest
from support import COMMAND, ROOT, output_of, serving

DEFAULT_ADDRESS = "127.0.0.1:50051"
needs_grpcurl = pytest.mark.skipif(
    not shutil.which("grpcurl") and not os.environ.get("REQUIRE_GRPCURL"), reason="needs grpcurl"
)


def test_the_raw_grpc_agent_clears_boards(server):
    example = ROOT / "clients/python/examples/raw_grpc.py"
    output = output_of(sys.executable, example, server.address)
    episodes, cleared = map(int, re.fullmatch(r"(\d+) episodes, (\d+) cleared\n", output).groups())
    assert cleared > episodes / 2


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/solver.md",
        "docs/runs.md",
        "docs/snapshots.md",
        "docs/dm_env_rpc.md",
        "docs/service.md",
    ],
)
def test_the_python_of_a_page_runs(server, page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    script = "\n".join(blocks).replace(DEFAULT_ADDRESS, server.address)
    output_of(sys.executable, "-c", script, cwd=tmp_path)


def test_the_commands_of_the_runs_page_work_and_print_the_summary_shown(tmp_path):
    page = (ROOT / "docs/runs.md").read_text("utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    output = output_of("bash", "-ec", script.replace("dummy-snake", COMMAND), cwd=tmp_path)
    assert output.startswith(re.search(r"```text\n(.*?)```", page, re.DOTALL)[1])


def shown_part(actual, shown):
    """The docs leave fields out."""
    if isinstance(shown, dict):
        return {key: shown_part(actual[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [shown_part(*pair) for pair in zip(actual, shown, strict=True)]
    return actual


@needs_grpcurl
def test_the_grpcurl_commands_print_what_the_docs_show(server):
    page = (ROOT / "docs/grpc.md").read_text("utf-8")
    examples = re.findall(r"```sh\n([^`]*grpcurl[^`]*)```\s*```json\n([^`]*)```", page)
    script = "printf '\\0'\n".join(command for command, _ in examples)
    assert script.count("grpcurl -") == page.count("grpcurl -")
    assert not re.search(r" -(proto|import-path)", script)
    for method in ("Create", "Reset", "Step", "Observe", "Close", "Play", "Score", "Run"):
        assert f"Service/{method}" in script

    environment = {**os.environ, "SERVER": server.address}
    outputs = output_of("bash", "-euo", "pipefail", "-c", script, env=environment).split("\0")
    for (command, shown), output in zip(examples, outputs, strict=True):
        assert shown_part(json.loads(output), json.loads(shown)) == json.loads(shown), command


@needs_grpcurl
def test_the_credentials_of_the_access_page_work_with_its_clients(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/access.md").read_text("utf-8")
    make, serve, run, grpcurl = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    python = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    output_of("bash", "-ec", make)
    # Its flags, but on loopback.
    with serving(*serve.removeprefix("dummy-snake serve --listen ").split()[1:]) as server:
        output_of(sys.executable, "-c", python.replace(DEFAULT_ADDRESS, server.address))
        script = (run + grpcurl).replace(DEFAULT_ADDRESS, server.address)
        output = output_of("bash", "-ec", script.replace("dummy-snake", COMMAND))
    assert "dummy_snake.v1.EnvService" in output
