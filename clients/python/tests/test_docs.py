"""Every snippet of the README, the docs and `--help`, run as it is written, and every link."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from snippets import FENCE, blocks_of, reading
from support import COMMAND, ROOT, WINDOWS, output_of

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
NOT_RUN = [
    r"pip install ",  # Builds and downloads; scripts/check-installs tries the installs.
    r"cargo |scripts/(?:test|fuzz|release|check-\w+)\b",  # Builds, and takes minutes.
    r"python -m benches|pytest ",  # Takes minutes.
    r"cd clients/node|npm ",  # Downloads; .ci/run builds and tests the Node agent.
    r".*\bppo\b",  # Needs torch or what training writes; see trainers/test_ppo_example.py.
    r".*/(?:tree_search|ppo_jax)\.py",  # Takes seconds, and has a test of its own.
]
PYTHON_NOT_RUN = ["docs/trainers.md"]  # Needs torch; trainers/test_training.py runs it.
NOT_CODE = ["text", "json", "ini"]
IS_NOT_RUN = re.compile(rf"^(?:\w+=\S+ )*(?:{'|'.join(NOT_RUN)})(?:.*\\\n)*.*", re.MULTILINE)

needs_bash = pytest.mark.skipif(WINDOWS, reason="the snippets are for a Unix shell")
each_page = pytest.mark.parametrize("page", PAGES)


@pytest.fixture
def reader(server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/images", tmp_path / "docs/images")
    monkeypatch.chdir(tmp_path)
    with reading(server.address) as reader:
        yield reader


def blocks(page, language):
    return [block for block in blocks_of(ROOT / page) if block.language == language]


def shown_part(actual, shown):
    """The docs leave fields out."""
    if isinstance(shown, dict):
        return {key: shown_part(actual[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [shown_part(*pair) for pair in zip(actual, shown, strict=True)]
    return actual


@each_page
@needs_bash
def test_the_snippets_of_a_page_run_and_print_what_it_shows(page, reader):
    shell, python = blocks(page, "sh"), blocks(page, "python")
    commands = "".join(IS_NOT_RUN.sub("", block.code) + "printf '\\0'\n" for block in shell)
    if "grpcurl" in commands and not (shutil.which("grpcurl") or os.environ.get("REQUIRE_GRPCURL")):
        pytest.skip("needs grpcurl")

    for block, output in zip(shell, reader.type(commands).split("\0")[:-1], strict=True):
        if block.shown is None or IS_NOT_RUN.search(block.code):
            continue
        if block.shown.language == "json":
            shown = json.loads(block.shown.code)
            assert shown_part(json.loads(output), shown) == shown, block.code
        else:
            assert output == block.shown.code, block.code
    if python and page not in PYTHON_NOT_RUN:
        reader.run(sys.executable, script="\n".join(block.code for block in python))


@each_page
def test_no_block_escapes_a_test(page):
    for block in blocks_of(ROOT / page):
        if block.language in ("rust", "rust,no_run"):
            assert f'include_str!("../{page}")' in (ROOT / "src/lib.rs").read_text("utf-8")
        else:
            assert block.language in ("sh", "python", *NOT_CODE), block.code


@each_page
def test_a_command_that_is_not_run_names_files_that_exist(page):
    for block in blocks(page, "sh"):
        for command in IS_NOT_RUN.findall(block.code):
            for path in re.findall(r"\b(?:benches|clients|scripts)/[\w./-]+", command):
                assert (ROOT / path).exists(), command


def prose(path):
    return FENCE.sub("", path.read_text("utf-8"))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each_page
def test_the_links_of_a_page_resolve(page):
    source = ROOT / page
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(source)):
        target = source.parent / name if name else source
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose(ROOT / "README.md"), re.MULTILINE)
    assert sorted(listed) == PAGES[1:]


def subcommands():
    listed = output_of(COMMAND, "--help").partition("Commands:\n")[2].partition("\n\n")[0]
    return [name for name in re.findall(r"^  (\w+)", listed, re.MULTILINE) if name != "help"]


@pytest.mark.parametrize("command", ["", *subcommands()])
@needs_bash
def test_the_examples_of_a_help_run(command, reader):
    game = (ROOT / "docs/images/game.txt").read_text("utf-8")
    Path("submissions").mkdir()
    files = {"game.txt": game, "games.txt": 3 * game, "submissions/game.txt": game}
    files |= {"board.txt": "5 2 1 3 4 2", "script1.txt": "3 D", "script2.txt": "0"}
    files["answers.csv"] = "level,script\n0,RRDD\n"
    if command == "replay":
        files["rows.jsonl"] = 50 * '{"level": 0, "script": "3 D"}\n'
    files["replies.jsonl"] = json.dumps({"kind": "plan", "board": "4 1 1 3", "reply": "RR"})
    for name, text in files.items():
        Path(name).write_text(text)

    # An example that a narrow terminal wraps cannot be pasted.
    usage = output_of(COMMAND, *command.split(), "--help", env={**os.environ, "COLUMNS": "80"})
    usage = usage.replace("\\\n", "")
    examples = re.findall(r"^  +(.*)", usage.partition("\nExamples:\n")[2], re.MULTILINE)
    assert len(examples) >= 2
    assert all(f"dummy-snake {command}" in example for example in examples)
    if "--tls-cert" in "".join(examples):
        reader.type(blocks("docs/access.md", "sh")[0].code)
    reader.type("\n".join(examples))


def test_the_grpc_page_calls_the_main_methods_by_reflection():
    script = "".join(block.code for block in blocks("docs/grpc.md", "sh") if block.shown)
    assert not re.search(r" -(proto|import-path)", script)
    for method in ("Create", "Reset", "Step", "Observe", "Close", "Play", "Score", "Run"):
        assert f"Service/{method}" in script


def test_the_raw_grpc_agent_clears_boards(server):
    example = ROOT / "clients/python/examples/raw_grpc.py"
    output = output_of(sys.executable, example, server.address)
    episodes, cleared = map(int, re.fullmatch(r"(\d+) episodes, (\d+) cleared\n", output).groups())
    assert cleared > episodes / 2
