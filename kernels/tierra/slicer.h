// Whose turn it is, and for how long.

enum { SLICER_QUEUE, SLICER_PHOTON, SLICER_RANDOM_QUEUE };

// size^SlicePow, in units of 2^-16.
FUNCTION u64 size_power(Soup soup, u32 size)
{
    return soup.rules->powers ? soup.tables[soup.rules->powers + size] : (u64)size << 16;
}

RARE_FUNCTION u32 photon_slice(Soup soup)
{
    GLOBAL const Rules *rules = soup.rules;
    u32 address, owner, best = 0, length = rules->photon_length;
    do {
        owner = owner_of(soup, address = random_below(soup, soup.size));
        spend(soup, 1);
    } while (!owner);
    soup.record->current = owner;

    GLOBAL const u64 *word = soup.tables + rules->photon;
    u32 first = address - (length + rules->photon_width) / 2;
    SCALAR_LOOP
    for (u32 position = first; position != first + rules->photon_width; position++) {
        u32 fit = 0;
        for (u32 i = 0; i < length; i++)
            fit += soup.code[wrap(soup, position + i)] == word[i];
        best = max(best, fit);
    }
    spend(soup, rules->photon_width * length / 8);
    u64 slice = word[length + best];
    if (rules->slice_by_size) {
        u64 own = size_power(soup, soup.cells[owner].size);
        u32 dropped = own >> 47 ? 16 : 0; // bits of fraction, so that the product fits
        slice = slice * (own >> dropped) / (size_power(soup, soup.record->average_size) >> dropped);
    }
    return min(slice, (u64)NO_LIMIT);
}

FUNCTION u32 begin_slice(Soup soup)
{
    GLOBAL const Rules *rules = soup.rules;
    if (rules->slice_style == SLICER_PHOTON)
        return photon_slice(soup);
    u32 base = rules->slice_size;
    if (rules->slice_by_size)
        base = min(size_power(soup, soup.cells[soup.record->current].size) >> 16, (u64)NO_LIMIT);
    if (rules->slice_style == SLICER_QUEUE)
        return base;
    return scaled(rules->slice_fixed, base) +
           random_below(soup, scaled(rules->slice_random, base) + 1);
}

FUNCTION bool current_is_lazy(Soup soup)
{
    GLOBAL const Cell *cell = soup.cells + soup.record->current;
    return cell->age - cell->age_at_division > soup.record->lazy_limit && can_spare_a_cell(soup);
}

FUNCTION void end_slice(Soup soup)
{
    GLOBAL Record *record = soup.record;
    if (soup.rules->slice_style != SLICER_PHOTON) {
        record->current = soup.cells[record->current].next;
        while (rarely(current_is_lazy(soup)))
            kill(soup, record->current);
    }
    if (rarely(record->disturbance_due && record->clock >= record->disturbance_due)) {
        record->disturbance_due = 0;
        record->last_disturbance = record->clock;
        u32 victims = scaled(soup.rules->disturb_share, record->cells);
        while (victims-- && record->cells > soup.rules->least_cells + 1)
            kill(soup, cell_near_top(soup));
    }
}
