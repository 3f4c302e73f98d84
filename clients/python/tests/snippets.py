"""Finds the code blocks of a page, and runs commands as a reader would."""

import os
import re
import shlex
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from support import COMMAND, output_of, serving

DEFAULT_ADDRESS = "127.0.0.1:50051"
FENCE = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```\n", re.MULTILINE)


@dataclass
class Block:
    language: str
    code: str
    shown: "Block | None" = None
    """The text or JSON block that follows at once: what this one prints."""


def blocks_of(page):
    text, blocks, end = page.read_text("utf-8"), [], 0
    for fence in FENCE.finditer(text):
        block = Block(*fence.groups())
        if blocks and block.language in ("text", "json") and text[end : fence.start()] in "\n":
            blocks[-1].shown = block
        blocks.append(block)
        end = fence.end()
    return blocks


class Reader:
    """Works in the current folder. The default address stands for the last server started."""

    def __init__(self, address, servers):
        self.address, self.servers = address, servers

    def run(self, program, *flags, script):
        path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
        script = script.replace(DEFAULT_ADDRESS, self.address)
        return output_of(program, *flags, "-c", script, env={**os.environ, "PATH": path}, input="")

    def type(self, commands):
        """Runs them in one shell, as far as the next server, and gives what they print."""
        output = ""
        for part in re.split(r"^(dummy-snake serve\b.*)", commands, flags=re.MULTILINE):
            if part.startswith("dummy-snake serve"):
                self.serve(shlex.split(part, comments=True)[2:])
            else:
                output += self.run("bash", "-euo", "pipefail", script=part)
        return output

    def serve(self, flags):
        """With the flags as written, but for a free port on loopback."""
        listen = DEFAULT_ADDRESS
        if "--listen" in flags:
            at = flags.index("--listen")
            listen, flags = flags[at + 1], flags[:at] + flags[at + 2 :]
        listen = listen if listen.startswith("unix:") else "127.0.0.1:0"
        self.address = self.servers.enter_context(serving(*flags, listen=listen)).address


@contextmanager
def reading(address):
    with ExitStack() as servers:
        yield Reader(address, servers)
