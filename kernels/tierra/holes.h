// Free memory: where a block goes, and taking and returning it.
//
// Larger holes outrank smaller ones, and of equals the lowest. The tree therefore depends only
// on which addresses are free, and the holes that can take a block form its top.

#define NOWHERE 0xFFFFFFFFu

typedef GLOBAL u32 *Link;

FUNCTION Link root_link(Soup soup)
{
    return &soup.holes[NONE].right;
}

FUNCTION Link link_toward(GLOBAL Hole *hole, u32 address)
{
    return address < hole->start ? &hole->left : &hole->right;
}

FUNCTION void add_hole(Soup soup, u32 start, u32 size)
{
    GLOBAL Record *record = soup.record;
    u32 id = record->spare_hole;
    if (id)
        record->spare_hole = soup.holes[id].left;
    else
        id = ++record->holes_ever;
    GLOBAL Hole *hole = soup.holes + id;
    hole->start = start;
    hole->size = size;

    Link link = root_link(soup);
    for (;;) {
        GLOBAL Hole *other = soup.holes + *link;
        if (other->size < size + (start < other->start))
            break;
        link = link_toward(other, start);
    }
    // What hung there is split by address, to hang on either side.
    Link left = &hole->left, right = &hole->right;
    u32 rest = *link;
    *link = id;
    while (rest) {
        GLOBAL Hole *other = soup.holes + rest;
        if (other->start < start) {
            *left = rest;
            left = &other->right;
            rest = *left;
        } else {
            *right = rest;
            right = &other->left;
            rest = *right;
        }
    }
    *left = *right = NONE;
}

FUNCTION void remove_hole(Soup soup, u32 id)
{
    GLOBAL Hole *hole = soup.holes + id;
    Link link = root_link(soup);
    while (*link != id)
        link = link_toward(soup.holes + *link, hole->start);
    u32 left = hole->left, right = hole->right;
    while (left && right) {
        if (soup.holes[left].size >= soup.holes[right].size) {
            *link = left;
            link = &soup.holes[left].right;
            left = *link;
        } else {
            *link = right;
            link = &soup.holes[right].left;
            right = *link;
        }
    }
    *link = left | right;
    hole->size = 0;
    hole->left = soup.record->spare_hole;
    soup.record->spare_hole = id;
}

// Of the holes of at least `size`, the last that starts at or before `address`, and the next.
FUNCTION void holes_around(Soup soup, u32 address, u32 size, u32 *before, u32 *after)
{
    *before = *after = NONE;
    for (u32 id = *root_link(soup); soup.holes[id].size >= size;) {
        GLOBAL Hole *hole = soup.holes + id;
        if (address < hole->start)
            *after = id;
        else
            *before = id;
        id = *link_toward(hole, address);
    }
}

// These two give the start of a block and the hole that it lies in, or NOWHERE.
FUNCTION u32 better_fit(Soup soup, u32 size, u32 *id)
{
    *id = *root_link(soup);
    if (soup.holes[*id].size < size)
        return NOWHERE;
    for (;;) {
        GLOBAL Hole *hole = soup.holes + *id;
        u32 left = soup.holes[hole->left].size, right = soup.holes[hole->right].size;
        if (left < size && right < size)
            return hole->start;
        *id = left >= size && (right < size || left <= right) ? hole->left : hole->right;
    }
}

FUNCTION u32 fit_near(Soup soup, u32 size, u32 address, u32 tolerance, u32 *id)
{
    u32 before, after;
    holes_around(soup, address, size, &before, &after);
    u32 start = soup.holes[before].start, end = start + soup.holes[before].size;
    *id = before;
    if (address < end) {
        int to_start = address - start, to_end = end - (address + size - 1);
        if (min(to_start, to_end) > (int)tolerance)
            return address;
        return to_start <= to_end ? start : end - size;
    }
    u32 to_before = before ? address - (end - 1) : NOWHERE;
    u32 to_after = after ? soup.holes[after].start - address : NOWHERE;
    if (min(to_before, to_after) > tolerance)
        return NOWHERE;
    if (to_before <= to_after)
        return end - size;
    *id = after;
    return soup.holes[after].start;
}

FUNCTION void take_block(Soup soup, u32 id, u32 start, u32 size)
{
    u32 first = soup.holes[id].start, last = first + soup.holes[id].size, end = start + size;
    remove_hole(soup, id);
    if (first < start)
        add_hole(soup, first, start - first);
    if (end < last)
        add_hole(soup, end, last - end);
}

FUNCTION void free_block(Soup soup, u32 start, u32 size)
{
    u32 end = start + size, wiping = soup.rules->dead_memory;
    if (rarely(wiping)) {
        for (u32 address = start; address < end; address++)
            write_code(soup, address, wiping == 1 ? 0 : random_instruction(soup));
        spend(soup, size);
    }
    u32 before, after;
    holes_around(soup, start, 1, &before, &after);
    if (before && soup.holes[before].start + soup.holes[before].size == start) {
        start = soup.holes[before].start;
        remove_hole(soup, before);
    }
    if (after && soup.holes[after].start == end) {
        end += soup.holes[after].size;
        remove_hole(soup, after);
    }
    add_hole(soup, start, end - start);
}
