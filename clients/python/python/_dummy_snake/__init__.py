"""The native code of `dummy_snake`, apart from it so that the command need not import NumPy."""

import signal
import sys

from . import native


def main() -> int:
    """Run the `dummy-snake` command."""
    # Python's own handler would only take note of Ctrl-C until the command returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return native.run_command(sys.argv)
