// Elementary cellular automata, many generations a pass.
//
// Layout: packed rows, whose pitch is whole quads of 128 cells. Each row has its own rule.
// Work: a lane holds one column in registers, interleaved, so a generation is one logic
// instruction a word, and only the column's two ends need a shift. `tile_lanes` lanes side by side
// form a tile. Errors creep in from a tile's ends a cell a generation, so `halo` cells at each end
// are dropped. A group is one gang; short rows get narrow tiles, several to a gang.
// Limit: the logic units.
//
// RULE      the rule of every row, if it is known when compiling
// RECORDS   store each generation before it is stepped, instead of the last

#define QUAD_CELLS 128
#define QUADS (WORDS / 4)

enum { TORUS, DEAD, FIXED, UNBOUNDED };

#if VECTOR == 1
#define EACH_WORD_OF_A_LANE UNROLL // to keep them in registers
#else
#define EACH_WORD_OF_A_LANE SCALAR_LOOP
#endif

// For each lane, the part of its column that lies in some range of cells.
typedef struct {
    word from, to;
} Part;

FUNCTION Part part_within(const i64 *starts, i64 left, i64 right)
{
    u32 from[VECTOR], to[VECTOR];
    for (int lane = 0; lane < VECTOR; lane++) {
        from[lane] = min(max(left - starts[lane], (i64)0), (i64)COLUMN_CELLS);
        to[lane] = min(max(right - starts[lane], (i64)0), (i64)COLUMN_CELLS);
    }
    Part part = {word_from_lanes(from), word_from_lanes(to)};
    return part;
}

// The bits of packed word k that stand for cells before `cell`.
FUNCTION word bits_before(word cell, u32 k)
{
    word count = min(max(cell, (word)(32 * k)) - 32 * k, (word)32), one = 1;
    return (one << count / 2 << (count + 1) / 2) - 1;
}

FUNCTION word bits_of_part(Part part, u32 k)
{
    return bits_before(part.to, k) & ~bits_before(part.from, k);
}

// The 32 cells of a ring from *at on, which it moves past them.
FUNCTION u32 next_on_ring(GLOBAL const u32 *ring, u64 width, u64 *at)
{
    u32 cells = 0;
    SCALAR_LOOP for (u32 filled = 0; filled < 32;) {
        u32 offset = *at % 32, count = min((u64)(32 - max(filled, offset)), width - *at);
        cells |= ring[*at / 32] >> offset << filled;
        filled += count;
        *at = *at + count == width ? 0 : *at + count;
    }
    return cells;
}

FUNCTION void load_round_ring(word *words, GLOBAL const uint4 *source, const u64 *rows,
                              const i64 *starts, i64 width)
{
    u32 cells[WORDS][VECTOR];
    SCALAR_LOOP for (int lane = 0; lane < VECTOR; lane++) {
        i64 rest = starts[lane] % width;
        u64 at = rest < 0 ? rest + width : rest;
        EACH_WORD_OF_A_LANE for (int k = 0; k < WORDS; k++)
            cells[k][lane] = next_on_ring((GLOBAL const u32 *)(source + rows[lane]), width, &at);
    }
    UNROLL for (int k = 0; k < WORDS; k++)
        words[k] = word_from_lanes(cells[k]);
}

// Cells outside the row come out as some others.
FUNCTION void load_columns(word *words, GLOBAL const uint4 *source, const u64 *rows,
                           const i64 *starts, i64 right)
{
    UNROLL for (int quad = 0; quad < QUADS; quad++) {
        u64 index[VECTOR];
        for (int lane = 0; lane < VECTOR; lane++)
            index[lane] = rows[lane] + min((u64)(starts[lane] + quad * QUAD_CELLS), (u64)right - 1) /
                                           QUAD_CELLS;
        load_quads(words + 4 * quad, source, index);
    }
}

// `cases[n]` is the next state of a cell whose neighbourhood, as a binary number, is n.
FUNCTION word next_state(word left, word centre, word right, const word *cases)
{
#ifdef RULE
    return LOGIC3(left, centre, right, RULE);
#else
#define BY_RIGHT(n) LOGIC3(right, cases[n + 1], cases[n], FIRST_PICKS)
#define BY_CENTRE(n) LOGIC3(centre, BY_RIGHT(n + 2), BY_RIGHT(n), FIRST_PICKS)
    return LOGIC3(left, BY_CENTRE(4), BY_CENTRE(0), FIRST_PICKS);
#endif
}

// A new word can take the register of the neighbour that has just been used for the last time.
// Going up the column and then down it brings every word back to its own, with no moves.
FUNCTION void step_columns(word *words, const word *cases, bool upward, LOCAL word *mailbox)
{
    word old[WORDS + 2];
    shift_gang(old, words + WORDS - 1, old + WORDS + 1, words, 1, true, mailbox);
    UNROLL for (int k = 0; k < WORDS; k++)
        old[k + 1] = words[k];
    UNROLL for (int i = 0; i < WORDS; i++) {
        int k = upward ? i : WORDS - 1 - i;
        words[k] = next_state(old[k], old[k + 1], old[k + 2], cases);
    }
}

FUNCTION void step_some(word *words, const word *cases, const word *changing, LOCAL word *mailbox)
{
    word next[WORDS];
    UNROLL for (int k = 0; k < WORDS; k++)
        next[k] = words[k];
    step_columns(next, cases, true, mailbox);
    UNROLL for (int k = 0; k < WORDS; k++)
        words[k] = LOGIC3(changing[k], next[k], words[k], FIRST_PICKS);
}

// Where each lane's quads go, and which of them are kept.
typedef struct {
    u64 index[QUADS][VECTOR];
    bool wanted[QUADS][VECTOR];
} Places;

FUNCTION void store_columns(const word *words, GLOBAL uint4 *target, const Places *places)
{
    UNROLL for (int quad = 0; quad < QUADS; quad++)
        store_quads(words + 4 * quad, target, places->index[quad], places->wanted[quad]);
}

// The source's cells are left <= x < right, and its cell `first` becomes the target's cell 0.
// Pitches are in quads, and `first` and `halo` are whole quads of cells. `first` may be negative.
// When it records, generation t of row y goes to row top + t * rows + y, with rubbish around it.
KERNEL eca_pass(u64 first_group, u64 tile_lanes, u64 tiles_across, u64 halo, u64 depth, u64 rows,
                GLOBAL const u8 *rules, u64 boundary, u64 generation, u64 first, u64 top,
                GLOBAL const uint4 *source, u64 source_pitch, u64 left, u64 right,
                GLOBAL uint4 *target, u64 target_pitch, u64 target_left, u64 target_right)
{
    GANG_MAILBOX(1);
    u32 kept = tile_lanes * COLUMN_CELLS - 2 * halo, lane_rules[VECTOR];
    u64 source_rows[VECTOR], first_tile = group_in_job() * (GANG_LANES / (u32)tile_lanes);
    u64 first_row = first_tile / tiles_across, first_across = first_tile % tiles_across;
    i64 starts[VECTOR];
    Places places;
    for (int lane = 0; lane < VECTOR; lane++) {
        // Tiles that share a gang are each a whole row.
        u32 in_gang = item_in_group() * VECTOR + lane;
        u32 in_tile = (in_gang & ((u32)tile_lanes - 1)) * COLUMN_CELLS;
        u64 row = first_row + (in_gang >> popcount(tile_lanes - 1));
        i64 x = first_across * kept + in_tile - halo;
        starts[lane] = x + first;
        source_rows[lane] = min(row, rows - 1) * source_pitch;
        lane_rules[lane] = rules[min(row, rows - 1)];
        UNROLL for (u32 quad = 0; quad < QUADS; quad++) {
            places.index[quad][lane] = (top + row) * target_pitch + x / QUAD_CELLS + quad;
            places.wanted[quad][lane] = (row < rows) &
                                        (in_tile + quad * QUAD_CELLS - (u32)halo < kept) &
                                        (x + quad * QUAD_CELLS < (i64)target_right);
        }
    }
    i64 tile_start = first_across * kept - halo + first;
    bool at_an_end = tile_start <= (i64)left || tile_start + GANG_LANES * COLUMN_CELLS >= (i64)right;

    word cases[8], packed[WORDS], words[WORDS], changing[WORDS];
    UNROLL for (int n = 0; n < 8; n++)
        cases[n] = -(word_from_lanes(lane_rules) >> n & 1);

    if (at_an_end && boundary == TORUS)
        load_round_ring(packed, source, source_rows, starts, right);
    else
        load_columns(packed, source, source_rows, starts, right);
    if (at_an_end && boundary != TORUS) {
        word background = 0;
        if (boundary == UNBOUNDED && generation)
            background = generation % 2 ? cases[0] : cases[0] & cases[7];
        Part inside = part_within(starts, left, right);
        UNROLL for (int k = 0; k < WORDS; k++)
            packed[k] = LOGIC3(bits_of_part(inside, k), packed[k], background, FIRST_PICKS);
    }
    interleave(words, packed);

    bool some_held = at_an_end && (boundary == DEAD || boundary == FIXED);
    if (some_held) {
        Part inner = part_within(starts, left + (boundary == FIXED), right - (boundary == FIXED));
        UNROLL for (int k = 0; k < WORDS; k++)
            packed[k] = bits_of_part(inner, k);
        interleave(changing, packed);
    }

#if RECORDS
    KEEP_LOOP for (u32 steps = depth; steps; steps--, target += rows * target_pitch) {
        pack(packed, words);
        store_columns(packed, target, &places);
        if (some_held)
            step_some(words, cases, changing, mailbox);
        else
            step_columns(words, cases, true, mailbox);
    }
#else
    if (some_held) {
        KEEP_LOOP for (u32 steps = depth; steps; steps--)
            step_some(words, cases, changing, mailbox);
    } else {
        if (depth % 2)
            step_columns(words, cases, true, mailbox);
        KEEP_LOOP for (u32 pairs = depth / 2; pairs; pairs--) {
            step_columns(words, cases, true, mailbox);
            step_columns(words, cases, false, mailbox);
        }
    }
    pack(packed, words);
    if (at_an_end) {
        Part inside = part_within(starts, target_left + first, target_right + first);
        UNROLL for (int k = 0; k < WORDS; k++)
            packed[k] &= bits_of_part(inside, k);
    }
    store_columns(packed, target, &places);
#endif
}
