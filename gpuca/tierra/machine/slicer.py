"""Whose turn it is, and for how long."""

from operator import eq

from gpuca.tierra.machine.cells import kill, owner_of
from gpuca.tierra.machine.reaper import can_spare_a_cell, cell_near_top
from gpuca.tierra.machine.soup import Soup, scaled
from gpuca.tierra.state import NO_LIMIT

QUEUE, PHOTON, RANDOM_QUEUE = range(3)


def _size_power(soup: Soup, size: int) -> int:
    return int(soup.tables[soup.rules.powers + size]) if soup.rules.powers else size << 16


def _photon_slice(soup: Soup) -> int:
    rules = soup.rules
    while not (owner := owner_of(soup, address := soup.random_below(soup.size))):
        soup.spend(1)
    soup.record.current = owner

    length, width = rules.photon_length, rules.photon_width
    word = soup.tables[rules.photon : rules.photon + 2 * length + 1].tolist()
    lit = soup.wrapped(address - (length + width) // 2, length + width)
    best = max(sum(map(eq, lit[at : at + length], word)) for at in range(width))
    soup.spend(width * length // 8)
    slice_size: int = word[length + best]
    if rules.slice_by_size:
        own = _size_power(soup, soup.cells[owner].size)
        dropped = 16 if own >> 47 else 0
        slice_size *= own >> dropped
        slice_size //= _size_power(soup, soup.record.average_size) >> dropped
    return min(slice_size, NO_LIMIT)


def begin_slice(soup: Soup) -> int:
    rules = soup.rules
    if rules.slice_style == PHOTON:
        return _photon_slice(soup)
    base: int = rules.slice_size
    if rules.slice_by_size:
        base = min(_size_power(soup, soup.cells[soup.record.current].size) >> 16, NO_LIMIT)
    if rules.slice_style == QUEUE:
        return base
    return scaled(rules.slice_fixed, base) + soup.random_below(scaled(rules.slice_random, base) + 1)


def _current_is_lazy(soup: Soup) -> bool:
    cell = soup.cells[soup.record.current]
    return cell.age - cell.age_at_division > soup.record.lazy_limit and can_spare_a_cell(soup)


def end_slice(soup: Soup) -> None:
    record = soup.record
    if soup.rules.slice_style != PHOTON:
        record.current = soup.cells[record.current].next
        while _current_is_lazy(soup):
            kill(soup, record.current)
    if 0 < record.disturbance_due <= record.clock:
        record.disturbance_due, record.last_disturbance = 0, record.clock
        victims = scaled(soup.rules.disturb_share, record.cells)
        for _ in range(min(victims, record.cells - soup.rules.least_cells - 1)):
            kill(soup, cell_near_top(soup))
