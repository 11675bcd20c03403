"""Making room for a daughter."""

from gpuca.tierra.machine.cells import forget_daughter, kill, mark_owner
from gpuca.tierra.machine.holes import better_fit, fit_near, free_block, take_block
from gpuca.tierra.machine.queue import cell_above, cell_below, cell_below_top, try_down_move
from gpuca.tierra.machine.soup import Cell, Soup, float_product, scaled, signed


def can_spare_a_cell(soup: Soup) -> bool:
    return bool(soup.record.cells > soup.rules.least_cells)


def cell_near_top(soup: Soup) -> int:
    choices = scaled(soup.rules.reap_share, soup.record.cells)
    return cell_below_top(soup, 0 if choices < 2 else soup.random_below(choices))


def _choose_victim(soup: Soup, preferred: int | None) -> int:
    record = soup.record
    if soup.rules.reap_nearby and preferred is not None:
        low, high = preferred - record.mal_limit, preferred + record.mal_limit + 1
        for each in soup.queue[: record.queue_length]:
            cell = soup.cells[each]
            blocks = (cell.start, cell.size), (cell.daughter_start, cell.daughter_size)
            if each != record.current and any(n and low - n <= at <= high for at, n in blocks):
                return each
    if (victim := cell_near_top(soup)) != record.current:
        return victim
    rank = soup.cells[victim].rank
    return cell_above(soup, rank) or cell_below(soup, rank)


def _preferred_address(soup: Soup, cell: Cell, size: int, hint: int) -> int | None:
    span = max(soup.size - size, 1)
    match soup.rules.mal_mode:
        case 0:
            return 0
        case 1:
            return None
        case 2:
            return soup.random_below(span)
        case 3:
            return int(cell.start)
        case 4:
            return signed(cell.registers[0]) % span
        case 5:
            return signed(cell.stack[cell.sp]) % span
    return None if hint < 0 else hint % span


def may_request(soup: Soup, cell: Cell, size: int) -> bool:
    return bool(
        size != cell.daughter_size
        and soup.rules.least_cell <= size < soup.size
        and size <= scaled(soup.rules.most_growth, cell.size)
    )


def allocate(soup: Soup, cell: Cell, size: int, hint: int) -> bool:
    record, rules = soup.record, soup.rules
    size += soup.flaw()
    if rules.same_mal_size:
        size = cell.size
    if cell.daughter_size:
        free_block(soup, cell.daughter_start, cell.daughter_size)
    forget_daughter(cell)
    if not size:
        return False

    tolerance = soup.size - 1 if rules.mal_mode == 0 else record.mal_limit
    while True:
        near = _preferred_address(soup, cell, size, hint)
        if fit := better_fit(soup, size) if near is None else fit_near(soup, size, near, tolerance):
            break
        if not can_spare_a_cell(soup):
            return False
        kill(soup, _choose_victim(soup, near))
        if rules.disturb_delay >= 0 and not record.disturbance_due:
            delay = float_product(rules.disturb_delay, record.clock - record.last_disturbance)
            record.disturbance_due = record.clock + delay + 1
    start, hole = fit
    take_block(soup, hole, start, size)
    mark_owner(soup, start, size, record.current)
    cell.daughter_start, cell.daughter_size = start, size
    try_down_move(soup, cell)
    soup.spend(32 + size // 16)
    return True
