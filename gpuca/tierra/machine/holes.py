"""Free memory: where a block goes, and taking and returning it."""

from typing import Any

from gpuca.tierra.machine.soup import Soup

Link = tuple[Any, str]
"""A hole, and "left" or "right"."""

Fit = tuple[int, int] | None
"""The start of a block, and the hole that it lies in."""


def _root_link(soup: Soup) -> Link:
    return soup.holes[0], "right"


def _link_toward(hole: Any, address: int) -> Link:
    return hole, "left" if address < hole.start else "right"


def add_hole(soup: Soup, start: int, size: int) -> None:
    record, holes = soup.record, soup.holes
    if new := record.spare_hole:
        record.spare_hole = holes[new].left
    else:
        record.holes_ever = new = record.holes_ever + 1
    hole = holes[new]
    hole.start, hole.size = start, size

    link = _root_link(soup)
    while (other := holes[getattr(*link)]).size >= size + (start < other.start):
        link = _link_toward(other, start)
    left, right, rest = (hole, "left"), (hole, "right"), getattr(*link)
    setattr(*link, new)
    while rest:
        other = holes[rest]
        if other.start < start:
            setattr(*left, rest)
            left, rest = (other, "right"), other.right
        else:
            setattr(*right, rest)
            right, rest = (other, "left"), other.left
    setattr(*left, 0)
    setattr(*right, 0)


def _remove_hole(soup: Soup, old: int) -> None:
    holes, link = soup.holes, _root_link(soup)
    hole = holes[old]
    while (other := getattr(*link)) != old:
        link = _link_toward(holes[other], hole.start)
    left, right = hole.left, hole.right
    while left and right:
        if holes[left].size >= holes[right].size:
            setattr(*link, left)
            link, left = (holes[left], "right"), holes[left].right
        else:
            setattr(*link, right)
            link, right = (holes[right], "left"), holes[right].left
    setattr(*link, left | right)
    hole.size, hole.left = 0, soup.record.spare_hole
    soup.record.spare_hole = old


def _holes_around(soup: Soup, address: int, size: int) -> tuple[int, int]:
    before, after, each = 0, 0, soup.holes[0].right
    while (hole := soup.holes[each]).size >= size:
        if address < hole.start:
            after, each = each, hole.left
        else:
            before, each = each, hole.right
    return before, after


def better_fit(soup: Soup, size: int) -> Fit:
    holes, found = soup.holes, None
    choices = [holes[0].right]
    while adequate := [each for each in choices if holes[each].size >= size]:
        best = min(adequate, key=lambda each: holes[each].size)
        found, choices = (holes[best].start, best), [holes[best].left, holes[best].right]
    return found


def fit_near(soup: Soup, size: int, address: int, tolerance: int) -> Fit:
    before, after = _holes_around(soup, address, size)
    start = soup.holes[before].start
    end = start + soup.holes[before].size
    if address < end:
        to_start, to_end = address - start, end - (address + size - 1)
        if min(to_start, to_end) > tolerance:
            return address, before
        return start if to_start <= to_end else end - size, before
    choices = [(address - (end - 1), end - size, before)] if before else []
    if after:
        choices.append((soup.holes[after].start - address, soup.holes[after].start, after))
    return min(choices)[1:] if choices and min(choices)[0] <= tolerance else None


def take_block(soup: Soup, hole: int, start: int, size: int) -> None:
    first, end = soup.holes[hole].start, start + size
    last = first + soup.holes[hole].size
    _remove_hole(soup, hole)
    if first < start:
        add_hole(soup, first, start - first)
    if end < last:
        add_hole(soup, end, last - end)


def free_block(soup: Soup, start: int, size: int) -> None:
    end, wiping, holes = start + size, soup.rules.dead_memory, soup.holes
    if wiping:
        soup.code[start:end] = (
            0 if wiping == 1 else soup.random_instruction() for _ in range(size)
        )
        soup.spend(size)
    before, after = _holes_around(soup, start, 1)
    if before and holes[before].start + holes[before].size == start:
        start = holes[before].start
        _remove_hole(soup, before)
    if after and holes[after].start == end:
        end += holes[after].size
        _remove_hole(soup, after)
    add_hole(soup, start, end - start)
