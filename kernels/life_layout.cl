// Putting a Life board into the form that life_step.cl reads, and back.
//
// Layout: a row is `columns` columns, each of WORDS 32-bit words and COLUMN_CELLS cells.
// In packed form a column's cell x is bit x % 32 of word x / 32. In interleaved form it is
// bit x / WORDS of word x % WORDS, so that a cell's neighbours are the same bit of other words.
// Work: a task converts one column, or wraps one row. Limit: memory bandwidth.
//
// WORDS   4 or 8

#define COLUMN_CELLS (32 * WORDS)
#define WORD_INDEX_BITS (WORDS == 4 ? 2 : 3)

// A cell's address has five bits that pick a bit and two or three that pick a word, and
// interleaving rotates that address. Five trades do it, each between one address bit of either
// kind. This is the word-picking bit that trades with `place`, and that ends up holding it.
FUNCTION int trading_bit(int place)
{
    return 1 << (place + 5 * (WORD_INDEX_BITS - 1)) % WORD_INDEX_BITS;
}

FUNCTION void trade(u32 words[WORDS], int place)
{
    int distance = 1 << place;
    u32 lower_halves = ~0u / ((1u << distance) + 1);
    UNROLL for (int k = 0; k < WORDS; k++)
        if (!(k & trading_bit(place))) {
            u32 change = (words[k] >> distance ^ words[k | trading_bit(place)]) & lower_halves;
            words[k] ^= change << distance;
            words[k | trading_bit(place)] ^= change;
        }
}

// Where the five trades leave interleaved word k.
FUNCTION int traded_index(int k)
{
    int index = 0;
    UNROLL for (int place = 0; place < WORD_INDEX_BITS; place++)
        index |= k >> place & 1 ? trading_bit(place) : 0;
    return index;
}

KERNEL life_interleave(SPREAD, GLOBAL const u32 *restrict packed, GLOBAL u32 *restrict interleaved)
{
    FOR_EACH_TASK(column) {
        u32 words[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++)
            words[k] = packed[column * WORDS + k];
        UNROLL for (int place = 4; place >= 0; place--)
            trade(words, place);
        UNROLL for (int k = 0; k < WORDS; k++)
            interleaved[column * WORDS + k] = words[traded_index(k)];
    }
}

KERNEL life_pack(SPREAD, GLOBAL const u32 *restrict interleaved, GLOBAL u32 *restrict packed)
{
    FOR_EACH_TASK(column) {
        u32 words[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++)
            words[traded_index(k)] = interleaved[column * WORDS + k];
        UNROLL for (int place = 0; place < 5; place++)
            trade(words, place);
        UNROLL for (int k = 0; k < WORDS; k++)
            packed[column * WORDS + k] = words[k];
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
