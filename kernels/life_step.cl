// Up to DEPTH generations of Life in one pass over memory.
// Needs words.h, lanes.h and life_layout.cl.
//
// Layout: interleaved columns (life_layout.cl). Only a column's two ends need a shift.
//
// Work: the board is cut into bands of rows, and a lane walks down one column of one band. It
// reads BATCH rows, takes them through every generation, and writes them. Each generation lags
// a row behind the one before, and remembers the rows that it still needs in a Window, so only
// a band's first and last rows are computed twice.
//
// The columns of all bands are dealt to lanes in one sequence. With `halo` 1, each band has a
// wrapped-round column at either end, and teams overlap by two lanes: errors creep into those
// outer lanes, a cell a generation, and they write nothing. With `halo` 0, a row is exactly
// one team, whose ring closes it.
//
// Limit: logic instructions, 7.5 a word for B3/S23 plus two shifts a column. On a GPU all loops
// unroll and the Windows fill the registers, which caps DEPTH; on a CPU they stay in cache.
//
// DEPTH         most generations in a pass; at most COLUMN_CELLS / 2
// BATCH         an even number of rows
// DEAD_BORDER   1 to keep everything outside the board dead, 0 for a torus
// RULE          the body of next_state

#define QUADS (WORDS / 4)
#define SLOTS (WORDS + 2)

#if VECTOR == 1
#define UNROLL_ON_GPU UNROLL
#define UNROLL_ROWS UNROLL
#else
#define UNROLL_ON_GPU KEEP_LOOP
#define UNROLL_ROWS _Pragma("unroll 2")
#endif

// One word of a row with its neighbours, and the two bits of their sum.
typedef struct {
    word left, centre, right, parity, majority;
} Row;

// What a generation remembers: the last row that it saw, and the sums of the last two.
typedef struct {
    word cells[SLOTS];
    word parity[2][WORDS], majority[2][WORDS];
} Window;

// A batch holds words -1 to WORDS of each row. A new word k replaces the old word k - 1, which
// is not needed again, so the slots form a ring that turns once a generation.
typedef word Batch[SLOTS][BATCH];
#define SLOT(k, turns) batch[((k) + 1 + (u32)(turns) * (SLOTS - 1)) % SLOTS]

// Where each of a work-item's lanes works.
typedef struct {
    u64 origin[VECTOR];    // index of the first quad of its band's first row
    u32 kept_rows[VECTOR]; // rows that it writes
    word top;              // its band's first row
    word on_board[WORDS];  // bits that are cells of the board
} Lanes;

FUNCTION Row summed(word left, word centre, word right)
{
    Row row = {left, centre, right, LOGIC3(left, centre, right, PARITY),
               LOGIC3(left, centre, right, MAJORITY)};
    return row;
}

// Rows go in pairs, which share work. `other` is the neighbour outside the pair.
FUNCTION word next_state(Row own, Row partner, Row other, word pair_parity)
{
    RULE
}

FUNCTION word within_border(word cells, word columns_on_board, word row_on_board)
{
    return DEAD_BORDER ? LOGIC3(cells, columns_on_board, row_on_board, ALL_THREE) : cells;
}

FUNCTION void place_lanes(Lanes *lanes, u64 item, u32 width, u32 height, u32 columns,
                          u32 band_rows, u32 halo)
{
    u32 kept_lanes = TEAM_LANES - 2 * halo, tops[VECTOR], on_board[WORDS][VECTOR];
    KEEP_LOOP for (int v = 0; v < VECTOR; v++) {
        u64 team = item * VECTOR / TEAM_LANES;
        u32 lane = (item * VECTOR + v) % TEAM_LANES;
        u64 turn = team * kept_lanes + lane, top = turn / (columns + 2 * halo) * band_rows;
        u32 column = turn % (columns + 2 * halo) - halo; // -1 wraps round to a huge number
        bool inside = column < columns && top < height;

        tops[v] = top < height ? top : 0;
        lanes->origin[v] = ((u64)tops[v] * columns + (column + columns) % columns) * QUADS;
        lanes->kept_rows[v] =
            inside && lane - halo < kept_lanes ? min(band_rows, height - tops[v]) : 0;
        u32 cells = inside ? min(width - column * COLUMN_CELLS, (u32)COLUMN_CELLS) : 0;
        UNROLL for (int k = 0; k < WORDS; k++)
            on_board[k][v] = ((u64)1 << (cells + WORDS - 1 - k) / WORDS) - 1;
    }
    lanes->top = word_from_lanes(tops);
    UNROLL for (int k = 0; k < WORDS; k++)
        lanes->on_board[k] = word_from_lanes(on_board[k]);
}

// Reads the next batch, starting `*offset` quads below each lane's origin and wrapping round.
FUNCTION void read_batch(Batch batch, const Lanes *lanes, GLOBAL const uint4 *restrict source,
                         u64 *offset, u32 pitch, u64 total)
{
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r++) {
        u64 index[VECTOR];
        UNROLL for (int v = 0; v < VECTOR; v++)
            index[v] = min(lanes->origin[v] + *offset, lanes->origin[v] + *offset - total);
        *offset = *offset + pitch == total ? 0 : *offset + pitch;
        word row[WORDS];
        UNROLL for (int q = 0; q < QUADS; q++)
            load_quads(row + 4 * q, source + q, index);
        UNROLL for (int k = 0; k < WORDS; k++)
            SLOT(k, 0)[r] = row[k];
    }
}

// Writes those rows of a finished batch that are in the band. Its first is the band's row `y`.
FUNCTION void write_batch(Batch batch, int turns, const Lanes *lanes,
                          GLOBAL uint4 *restrict target, int y, u32 pitch, u32 band_rows)
{
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r++) {
        u32 band_row = y + r; // rows above the band wrap round to huge numbers
        if (VECTOR > 1 && band_row >= band_rows)
            continue;
        bool wanted[VECTOR];
        UNROLL for (int v = 0; v < VECTOR; v++)
            wanted[v] = band_row < lanes->kept_rows[v];
        word row[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++)
            row[k] = SLOT(k, turns)[r];
        UNROLL for (int q = 0; q < QUADS; q++)
            store_quads(row + 4 * q, target + (u64)band_row * pitch + q, lanes->origin, wanted);
    }
}

// Takes the batch from generation g to g + 1, and one row up the board.
FUNCTION void advance(Batch batch, int g, Window *window, const word *on_board,
                      const word *row_on_board, LOCAL word *mailbox)
{
    word *left = SLOT(-1, g), *centre = SLOT(0, g);
    shift_team(left, SLOT(WORDS - 1, g), SLOT(WORDS, g), centre, BATCH, mailbox);
    word last_left = window->cells[0], last_centre = window->cells[1];
    window->cells[0] = left[BATCH - 1], window->cells[1] = centre[BATCH - 1];

    UNROLL_ON_GPU for (int k = 0; k < WORDS; k++) {
        word *right = SLOT(k + 1, g), last_right = window->cells[k + 2];
        Row upper = {last_left, last_centre, last_right, window->parity[1][k],
                     window->majority[1][k]};
        Row above = upper;
        above.parity = window->parity[0][k], above.majority = window->majority[0][k];

        UNROLL_ROWS for (int r = 0; r < BATCH; r += 2) {
            Row lower = summed(left[r], centre[r], right[r]);
            Row below = summed(left[r + 1], centre[r + 1], right[r + 1]);
            word pair_parity = upper.parity ^ lower.parity;
            left[r] = within_border(next_state(upper, lower, above, pair_parity), on_board[k],
                                    row_on_board[r]);
            left[r + 1] = within_border(next_state(lower, upper, below, pair_parity), on_board[k],
                                        row_on_board[r + 1]);
            above = lower, upper = below;
        }

        window->cells[k + 2] = upper.right;
        window->parity[0][k] = above.parity, window->majority[0][k] = above.majority;
        window->parity[1][k] = upper.parity, window->majority[1][k] = upper.majority;
        left = centre, centre = right;
        last_left = last_centre, last_centre = last_right;
    }
}

// Registers cannot be indexed at run time, so on a GPU the ring turns DEPTH times in any pass.
FUNCTION void turn_unchanged(Batch batch, int g)
{
    UNROLL for (int k = 0; k < WORDS; k++)
        UNROLL_ON_GPU for (int r = 0; r < BATCH; r++)
            SLOT(k, g + 1)[r] = SLOT(k, g)[r];
}

FUNCTION void pass(u64 item, GLOBAL const uint4 *restrict source, GLOBAL uint4 *restrict target,
                   u32 width, u32 height, u32 columns, u32 band_rows, u32 halo, int generations,
                   LOCAL word *mailbox)
{
    Lanes lanes;
    place_lanes(&lanes, item, width, height, columns, band_rows, halo);

    // A GPU needs constant bounds to unroll, so it tests `generations` inside such loops.
    int depth = VECTOR == 1 ? DEPTH : generations;
    Window windows[DEPTH];
    UNROLL_ON_GPU for (int g = 0; g < depth; g++)
        UNROLL for (int k = 0; k < WORDS; k++) {
            windows[g].cells[k] = windows[g].cells[k + 2] = 0;
            windows[g].parity[0][k] = windows[g].parity[1][k] = 0;
            windows[g].majority[0][k] = windows[g].majority[1][k] = 0;
        }

    u32 pitch = columns * QUADS;
    u64 total = (u64)height * pitch;
    u64 offset = (u64)(height - 1 - (generations - 1) % height) * pitch;
    Batch batch, ahead;
    if (VECTOR == 1)
        read_batch(ahead, &lanes, source, &offset, pitch, total);

    // y is the band's row that comes in first; row y - generations comes out first.
    KEEP_LOOP for (int y = -generations; y - generations < (int)band_rows; y += BATCH) {
        if (VECTOR == 1) {
            // Few warps fit at once, so each hides memory latency by reading a batch ahead.
            UNROLL for (int k = 1; k <= WORDS; k++)
                UNROLL for (int r = 0; r < BATCH; r++)
                    batch[k][r] = ahead[k][r];
        }
        read_batch(VECTOR == 1 ? ahead : batch, &lanes, source, &offset, pitch, total);

        word rows_on_board[DEPTH + BATCH], *row_on_board = rows_on_board + DEPTH;
        if (DEAD_BORDER) {
            UNROLL_ON_GPU for (int r = -depth; r < BATCH; r++)
                row_on_board[r] = all_bits_if(lanes.top + (y + r) < height);
            UNROLL_ON_GPU for (int k = 0; k < WORDS; k++)
                UNROLL_ROWS for (int r = 0; r < BATCH; r++)
                    SLOT(k, 0)[r] &= lanes.on_board[k] & row_on_board[r];
        }

        // At the top of a band, the later generations have nothing useful to work on yet.
        int busy = VECTOR == 1 ? DEPTH : min(generations, (y + generations + BATCH) / 2);
        UNROLL_ON_GPU for (int g = 0; g < busy; g++)
            if (g < generations)
                advance(batch, g, windows + g, lanes.on_board, row_on_board - g - 1, mailbox);
            else
                turn_unchanged(batch, g);
        write_batch(batch, depth, &lanes, target, y - generations, pitch, band_rows);
    }
}

#define PASS_PARAMETERS                                                                  \
    u64 first_group, GLOBAL const uint4 *restrict source, GLOBAL uint4 *restrict target, \
        u64 width, u64 height, u64 columns, u64 band_rows, u64 halo, u64 generations

#define PASS(generations)                                                                       \
    TEAM_MAILBOX(BATCH);                                                                        \
    pass(group_in_job() * GROUP_SIZE + item_in_group(), source, target, width, height, columns, \
         band_rows, halo, generations, mailbox)

KERNEL life_pass(PASS_PARAMETERS)
{
    PASS(generations);
}

// The usual pass, with no tests between its generations.
KERNEL life_full_pass(PASS_PARAMETERS)
{
    PASS(DEPTH);
}
