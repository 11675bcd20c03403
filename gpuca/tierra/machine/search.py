"""Templates and their complements."""

import re

from gpuca.tierra.machine.soup import Soup

_NOPS = re.compile(rb"[\0\1]*")
_OPPOSITE = bytes.maketrans(b"\0\1", b"\1\0")


def template_after(soup: Soup, ip: int) -> bytes:
    template = _NOPS.match(soup.code, ip + 1)[0]  # type: ignore[index]
    if ip + 1 + len(template) == soup.size:
        template += _NOPS.match(soup.code)[0]  # type: ignore[index]
    return bytes(template)


def find_complement(
    soup: Soup, ip: int, template: bytes, forward: bool, backward: bool
) -> int | None:
    """The address after the nearest match, unwrapped."""
    complement, length = template.translate(_OPPOSITE), len(template)
    limit, found = soup.record.search_limit, None
    if limit + length > 1024:
        soup.spend((limit + length) // 256)
    if forward and limit:
        after = ip + length + 2
        if (step := soup.wrapped(after, limit - 1 + length).find(complement)) >= 0:
            found, limit = after + step + length, step
    if backward and limit:
        first = ip - length - (limit - 1)
        if (offset := soup.wrapped(first, limit - 1 + length).rfind(complement)) >= 0:
            found = first + offset + length
    return found
