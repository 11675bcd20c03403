"""Standard output and standard error, which may be closed or full by the time they are wanted."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

import click


class _Forgiving:
    """A stream that keeps its first fault to itself, and drops what comes after."""

    def __init__(self, stream: TextIO, faults: list[OSError]) -> None:
        self._stream, self._faults = stream, faults

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        return _Forgiving(found, self._faults) if name == "buffer" else found

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self._faults.append(error)
            # Or Python would meet the fault again as it exits.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """A message that fails costs no result. Lost output is reported once all else is done."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be in any encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    faults: list[OSError] = []
    try:
        with (
            redirect_stdout(sys.stdout and cast(TextIO, _Forgiving(sys.stdout, faults))),
            redirect_stderr(sys.stderr and cast(TextIO, _Forgiving(sys.stderr, []))),
        ):
            yield
    except SystemExit as ending:
        if ending.code or not faults:
            raise
    if faults:
        if not isinstance(faults[0], BrokenPipeError):  # whose reader has seen enough
            click.echo(f"Error: cannot write to standard output: {faults[0].strerror}", err=True)
        sys.exit(1)
