// Putting a Life board into the form that life/step.cl reads, and back; and finding its cells.
//
// Layout: a row is `columns` columns (interleave.h), of 4 or 8 words each.
// Work: a task converts one column, wraps one row, or surveys one tile. Limit: memory bandwidth.

KERNEL life_interleave(SPREAD, GLOBAL const u32 *restrict packed, GLOBAL u32 *restrict interleaved)
{
    FOR_EACH_TASK(column) {
        u32 before[WORDS], after[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++)
            before[k] = packed[column * WORDS + k];
        interleave(after, before);
        UNROLL for (int k = 0; k < WORDS; k++)
            interleaved[column * WORDS + k] = after[k];
    }
}

KERNEL life_pack(SPREAD, GLOBAL const u32 *restrict interleaved, GLOBAL u32 *restrict packed)
{
    FOR_EACH_TASK(column) {
        u32 before[WORDS], after[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++)
            before[k] = interleaved[column * WORDS + k];
        pack(after, before);
        UNROLL for (int k = 0; k < WORDS; k++)
            packed[column * WORDS + k] = after[k];
    }
}

// Copies cells from, from + WORDS, ... of an interleaved row to to, to + WORDS, ...
// Each series lies in one word, or runs on into the same word of the next column.
FUNCTION void copy_series(GLOBAL u32 *row, u32 from, u32 to, u32 count)
{
    GLOBAL u32 *source = row + from / COLUMN_CELLS * WORDS + from % WORDS;
    GLOBAL u32 *target = row + to / COLUMN_CELLS * WORDS + to % WORDS;
    u32 from_bit = from / WORDS % 32, to_bit = to / WORDS % 32;
    u64 both = source[0] | (from_bit + count > 32 ? (u64)source[WORDS] << 32 : 0);
    u64 mask = (((u64)1 << count) - 1) << to_bit, series = both >> from_bit << to_bit & mask;
    target[0] = (target[0] & ~mask) | series;
    if (to_bit + count > 32)
        target[WORDS] = (target[WORDS] & ~(mask >> 32)) | series >> 32;
}

// The step kernel joins a row's last column to its first. On a torus that does not fill its
// last column, the spare cells lie between the two edges, so the `ghosts` nearest to each edge
// are given the cells of the other.
KERNEL life_wrap(SPREAD, GLOBAL u32 *interleaved, u64 columns, u64 width, u64 ghosts)
{
    FOR_EACH_TASK(y) {
        GLOBAL u32 *row = interleaved + y * columns * WORDS;
        UNROLL for (u32 k = 0; k < WORDS; k++)
            if (k < ghosts) {
                u32 count = (ghosts - k + WORDS - 1) / WORDS;
                copy_series(row, k, width + k, count);
                copy_series(row, width - ghosts + k, columns * COLUMN_CELLS - ghosts + k, count);
            }
    }
}

// Clears the spare cells of packed rows.
KERNEL life_trim(SPREAD, GLOBAL u32 *packed, u64 columns, u64 width)
{
    FOR_EACH_TASK(y) {
        GLOBAL u32 *row = packed + y * columns * WORDS;
        row[width / 32] &= (1u << width % 32) - 1;
        for (u64 k = width / 32 + 1; k < columns * WORDS; k++)
            row[k] = 0;
    }
}

// For each tile of the plane: its population, a bit for each row that has a live cell, and the
// first and the last column that has one.
KERNEL life_survey(SPREAD, GLOBAL const u64 *restrict tiles, u64 is_interleaved,
                   GLOBAL u32 *restrict facts)
{
    FOR_EACH_TASK(tile) {
        u64 pairs[WORDS / 2] = {0};
        u32 population = 0, rows = 0;
        SCALAR_LOOP for (int y = 0; y < TILE_ROWS; y++) {
            u32 count = 0;
            UNROLL for (int k = 0; k < WORDS / 2; k++) {
                u64 pair = tiles[(tile * TILE_ROWS + y) * (WORDS / 2) + k];
                pairs[k] |= pair;
                count += popcount(pair);
            }
            population += count;
            rows |= (u32)(count != 0) << y;
        }
        u32 first = COLUMN_CELLS, last = 0;
        UNROLL for (int k = 0; k < WORDS; k++) {
            u32 bits = pairs[k / 2] >> k % 2 * 32;
            u32 start = is_interleaved ? k : 32 * k, step = is_interleaved ? WORDS : 1;
            if (bits) {
                first = min(first, start + step * (63 - leading_zeros(bits & -bits)));
                last = max(last, start + step * (63 - leading_zeros(bits)));
            }
        }
        facts[4 * tile] = population, facts[4 * tile + 1] = rows;
        facts[4 * tile + 2] = first, facts[4 * tile + 3] = last;
    }
}
