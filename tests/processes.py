"""Running gpuca in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def environment(first_on_path=None, **variables):
    path = [first_on_path, ROOT, os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, path)))} | variables


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments],
        env=environment(**options),
        capture_output=True,
        text=True,
        timeout=120,
    )


def script(code, **options):
    """What the code prints. It must succeed."""
    result = python("-c", textwrap.dedent(code), **options)
    assert result.returncode == 0, result.stderr
    return result.stdout
