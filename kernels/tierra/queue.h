// The reaper's queue: an array of cells from the top down. A death leaves a gap, and gaps are
// closed in bulk, so that a death need not move the cells above it.

#define CELLS_PER_GAP 16

// These two give NONE at the queue's ends.
FUNCTION u32 cell_above(Soup soup, u32 rank)
{
    u32 id = NONE;
    SCALAR_LOOP
    while (rank && !(id = soup.queue[--rank])) {}
    return id;
}

FUNCTION u32 cell_below(Soup soup, u32 rank)
{
    u32 id = NONE;
    SCALAR_LOOP
    while (++rank < soup.record->queue_length && !(id = soup.queue[rank])) {}
    return id;
}

FUNCTION u32 cell_below_top(Soup soup, u32 places)
{
    u32 rank = 0;
    for (u32 missing = places + 1; missing;) {
        u32 end = rank + missing;
        for (missing = 0; rank < end; rank++)
            missing += !soup.queue[rank];
    }
    spend(soup, places / 16);
    return soup.queue[rank - 1];
}

FUNCTION u32 random_cell(Soup soup)
{
    u32 id;
    SCALAR_LOOP
    while (!(id = soup.queue[random_below(soup, soup.record->queue_length)])) {}
    return id;
}

FUNCTION void swap_in_queue(Soup soup, GLOBAL Cell *cell, GLOBAL Cell *other)
{
    u32 rank = cell->rank, other_rank = other->rank, id = soup.queue[rank];
    soup.queue[rank] = soup.queue[other_rank];
    soup.queue[other_rank] = id;
    cell->rank = other_rank;
    other->rank = rank;
}

FUNCTION void count_error(Soup soup, GLOBAL Cell *cell)
{
    u32 errors = ++cell->errors, id = cell_above(soup, cell->rank);
    GLOBAL Cell *above = soup.cells + id;
    // Swapping with itself is cheaper than a branch that cannot be predicted.
    if (id)
        swap_in_queue(soup, cell, errors >= above->errors ? above : cell);
}

FUNCTION void try_down_move(Soup soup, GLOBAL Cell *cell)
{
    u32 id = cell_below(soup, cell->rank);
    if (id && cell->errors <= soup.cells[id].errors)
        swap_in_queue(soup, cell, soup.cells + id);
}

FUNCTION void join_queue(Soup soup, u32 id)
{
    u32 rank = soup.record->queue_length++;
    soup.queue[rank] = id;
    soup.cells[id].rank = rank;
}

// Call it once the cell is no longer counted.
FUNCTION void leave_queue(Soup soup, GLOBAL const Cell *cell)
{
    GLOBAL Record *record = soup.record;
    u32 length = record->queue_length;
    soup.queue[cell->rank] = NONE;
    if (length - record->cells <= record->cells / CELLS_PER_GAP)
        return;
    record->queue_length = 0;
    SCALAR_LOOP
    for (u32 rank = 0; rank < length; rank++)
        if (soup.queue[rank])
            join_queue(soup, soup.queue[rank]);
}
