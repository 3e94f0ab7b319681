"""Starts the native `ratoon` command of a wheel.

It is a package of its own so that the command does not wait for NumPy to be imported. The binary
is not a wheel script, because auditwheel's launcher for those fails under `--user` and `--target`.
"""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the command would inherit that and fail in `| head`.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "ratoon"), ["ratoon", *sys.argv[1:]])
