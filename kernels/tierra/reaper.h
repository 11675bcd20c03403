// Making room for a daughter.

FUNCTION bool can_spare_a_cell(Soup soup)
{
    return soup.record->cells > soup.rules->least_cells;
}

FUNCTION u32 cell_near_top(Soup soup)
{
    u32 choices = scaled(soup.rules->reap_share, soup.record->cells);
    return cell_below_top(soup, choices < 2 ? 0 : random_below(soup, choices));
}

FUNCTION bool within(u32 start, u32 size, u32 address, u32 distance)
{
    return size && start <= address + distance + 1 && start + size + distance >= address;
}

FUNCTION bool is_neighbour(Soup soup, u32 id, u32 address)
{
    GLOBAL const Cell *cell = soup.cells + id;
    u32 distance = soup.record->mal_limit;
    return id != soup.record->current &&
           (within(cell->start, cell->size, address, distance) ||
            within(cell->daughter_start, cell->daughter_size, address, distance));
}

// Goes down the queue; but in a large soup it is quicker to ask who owns the nearby addresses.
FUNCTION u32 topmost_neighbour(Soup soup, u32 address)
{
    u32 reach = soup.record->mal_limit + 1, bits = soup.rules->grain_bits, best = NONE;
    u32 first = (address - min(address, reach)) >> bits;
    u32 last = (min(address + reach, soup.size) >> bits) + 1;
    u32 ranks = min(soup.record->queue_length, (last - first) / 4);
    SCALAR_LOOP
    for (u32 rank = 0; rank < ranks; rank++)
        if (is_neighbour(soup, soup.queue[rank], address))
            return soup.queue[rank];
    spend(soup, last - first);
    SCALAR_LOOP
    for (u32 grain = first; grain <= last; grain++) {
        u32 id = soup.owners[grain];
        if ((!best || soup.cells[id].rank < soup.cells[best].rank) &&
            is_neighbour(soup, id, address))
            best = id;
    }
    return best;
}

// Never the current cell.
FUNCTION u32 choose_victim(Soup soup, u32 preferred)
{
    u32 id = soup.rules->reap_nearby && preferred != NOWHERE ? topmost_neighbour(soup, preferred)
                                                             : NONE;
    if (id || (id = cell_near_top(soup)) != soup.record->current)
        return id;
    u32 rank = soup.cells[id].rank, above = cell_above(soup, rank);
    return above ? above : cell_below(soup, rank);
}

FUNCTION u32 preferred_address(Soup soup, GLOBAL const Cell *cell, u32 size, int hint)
{
    u32 span = max(soup.size - size, 1u);
    switch (soup.rules->mal_mode) {
    case 0: return 0;
    case 1: return NOWHERE;
    case 2: return random_below(soup, span);
    case 3: return cell->start;
    case 4: return modulo(cell->registers[0], span);
    case 5: return modulo(cell->stack[cell->sp], span);
    default: return hint < 0 ? NOWHERE : hint % span;
    }
}

FUNCTION bool may_request(Soup soup, GLOBAL const Cell *cell, u32 size)
{
    return size >= soup.rules->least_cell && size < soup.size && size != cell->daughter_size &&
           size <= scaled(soup.rules->most_growth, cell->size);
}

// Gives the current cell a new daughter, for a request that it may make. False if none fits.
RARE_FUNCTION bool allocate(Soup soup, GLOBAL Cell *cell, u32 size, int hint)
{
    GLOBAL Record *record = soup.record;
    GLOBAL const Rules *rules = soup.rules;
    size += flaw(soup);
    if (rules->same_mal_size)
        size = cell->size;
    if (cell->daughter_size)
        free_block(soup, cell->daughter_start, cell->daughter_size);
    forget_daughter(cell);
    if (!size)
        return false;

    u32 start, hole, tolerance = rules->mal_mode == 0 ? soup.size - 1 : record->mal_limit;
    for (;;) {
        u32 preferred = preferred_address(soup, cell, size, hint);
        start = preferred == NOWHERE ? better_fit(soup, size, &hole)
                                     : fit_near(soup, size, preferred, tolerance, &hole);
        if (start != NOWHERE)
            break;
        if (!can_spare_a_cell(soup))
            return false;
        kill(soup, choose_victim(soup, preferred));
        if (rules->disturb_delay >= 0 && !record->disturbance_due) {
            real calm = to_real(record->clock - record->last_disturbance);
            record->disturbance_due = record->clock + (u64)(rules->disturb_delay * calm) + 1;
        }
    }
    take_block(soup, hole, start, size);
    mark_owner(soup, start, size, record->current);
    cell->daughter_start = start;
    cell->daughter_size = size;
    try_down_move(soup, cell);
    spend(soup, 32 + size / 16);
    return true;
}
