"""The reaper's queue."""

from itertools import islice

from gpuca.tierra.machine.soup import Cell, Soup

_CELLS_PER_GAP = 16


def in_order(soup: Soup) -> list[int]:
    return list(filter(None, soup.queue[: soup.record.queue_length]))


def cell_above(soup: Soup, rank: int) -> int:
    return next(filter(None, soup.queue[:rank][::-1]), 0)


def cell_below(soup: Soup, rank: int) -> int:
    return next(filter(None, soup.queue[rank + 1 : soup.record.queue_length]), 0)


def cell_below_top(soup: Soup, places: int) -> int:
    soup.spend(places // 16)
    return next(islice(filter(None, soup.queue), places, None))


def random_cell(soup: Soup) -> Cell:
    while not (found := soup.queue[soup.random_below(soup.record.queue_length)]):
        pass
    return soup.cells[found]


def _swap_in_queue(soup: Soup, cell: Cell, other: Cell) -> None:
    queue, rank, other_rank = soup.queue, cell.rank, other.rank
    queue[rank], queue[other_rank] = queue[other_rank], queue[rank]
    cell.rank, other.rank = other_rank, rank


def count_error(soup: Soup, cell: Cell) -> None:
    cell.errors += 1
    if (above := cell_above(soup, cell.rank)) and cell.errors >= soup.cells[above].errors:
        _swap_in_queue(soup, cell, soup.cells[above])


def try_down_move(soup: Soup, cell: Cell) -> None:
    if (below := cell_below(soup, cell.rank)) and cell.errors <= soup.cells[below].errors:
        _swap_in_queue(soup, cell, soup.cells[below])


def join_queue(soup: Soup, cell: int) -> None:
    soup.cells[cell].rank = rank = soup.record.queue_length
    soup.queue[rank] = cell
    soup.record.queue_length += 1


def leave_queue(soup: Soup, cell: Cell) -> None:
    record = soup.record
    soup.queue[cell.rank] = 0
    if record.queue_length - record.cells > record.cells // _CELLS_PER_GAP:
        living, record.queue_length = in_order(soup), 0
        for each in living:
            join_queue(soup, each)
