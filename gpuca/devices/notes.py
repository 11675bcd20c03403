"""What has been learnt about a device, kept from one run to the next."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpuca.devices.caches import notes_folder
from gpuca.devices.sources import all_sources
from gpuca.version import VERSION


class Notes:
    """They hold for one model of device, one driver and one version of gpuca.

    Each is a file of its own, so processes need no lock. One that is torn or missing is unknown.
    """

    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._folder = notes_folder() / _digest(f"{identity} {VERSION} {all_sources()}")
        self._known: dict[str, Any] = {}
        self._trusts_files = True

    def start_afresh(self) -> None:
        """From now on, know only what this process finds."""
        self._known, self._trusts_files = {}, False

    def get(self, topic: str) -> Any:
        """None if nothing is known."""
        if topic not in self._known and self._trusts_files:
            self._known[topic] = None
            with suppress(OSError, ValueError, LookupError, TypeError):
                self._known[topic] = json.loads(self._path(topic).read_bytes())["value"]
        return self._known.get(topic)

    def put(self, topic: str, value: Any) -> None:
        self._known[topic] = value
        text = json.dumps({"device": self._identity, "topic": topic[:200], "value": value})
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(topic).write_text(text, encoding="ascii")

    def _path(self, topic: str) -> Path:
        return self._folder / f"{_digest(topic)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
