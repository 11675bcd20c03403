// Up to DEPTH generations of Life in one pass over memory.
// Needs words.h, lanes.h and life_layout.cl.
//
// Layout: interleaved columns (interleave.h). Only a column's two ends need a shift.
//
// Work: the board is cut into bands of rows, and a lane walks down one column of one band. It
// reads BATCH rows, takes them through every generation, and writes them. Each generation lags
// a row behind the one before, and remembers the rows that it still needs in a Window, so only
// a band's first and last rows are computed twice.
//
// The columns of all bands are dealt to lanes in one sequence. With `halo` 1, each band has a
// wrapped-round column at either end, and teams overlap by two lanes: errors creep into those
// outer lanes, a cell a generation, and they write nothing. With `halo` 0, a row is exactly
// one vector, whose own ends are its edges. A row's spare cells come out as rubbish.
//
// Limit: logic instructions, 7.5 a word for B3/S23 plus two shifts a column. On a GPU all loops
// unroll and the Windows fill the registers, which caps DEPTH; on a CPU they stay in cache.
//
// DEPTH         most generations in a pass; at most COLUMN_CELLS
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

typedef struct {
    u32 width, height, columns, band_rows, halo;
} Board;

// Where each of a work-item's lanes works.
typedef struct {
    u32 top[VECTOR];        // its band's first row
    u32 first_quad[VECTOR]; // its column's place in a row
    u32 kept_rows[VECTOR];  // rows that it writes
    word on_board[WORDS];   // bits that are cells of the board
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

FUNCTION void place_lanes(Lanes *lanes, u64 item, Board board)
{
    u32 kept_lanes = TEAM_LANES - 2 * board.halo, band_lanes = board.columns + 2 * board.halo;
    u32 on_board[WORDS][VECTOR];
    KEEP_LOOP for (int v = 0; v < VECTOR; v++) {
        u32 lane = (item * VECTOR + v) % TEAM_LANES;
        u64 place = item * VECTOR / TEAM_LANES * kept_lanes + lane;
        u64 top = place / band_lanes * board.band_rows;
        u32 column = place % band_lanes - board.halo; // -1 becomes a huge number
        bool inside = column < board.columns && top < board.height;
        bool kept = inside && lane - board.halo < kept_lanes;

        lanes->top[v] = top < board.height ? top : 0;
        lanes->first_quad[v] = (column + board.columns) % board.columns * QUADS;
        lanes->kept_rows[v] = kept ? min(board.band_rows, board.height - lanes->top[v]) : 0;
        u32 cells = inside ? min(board.width - column * COLUMN_CELLS, (u32)COLUMN_CELLS) : 0;
        // Given a formula instead of this loop, NVIDIA's compiler repeats it in every generation.
        UNROLL for (int k = 0; k < WORDS; k++) {
            on_board[k][v] = 0;
            KEEP_LOOP for (u32 x = k; DEAD_BORDER && x < cells; x += WORDS)
                on_board[k][v] = on_board[k][v] << 1 | 1;
        }
    }
    UNROLL for (int k = 0; k < WORDS; k++)
        lanes->on_board[k] = word_from_lanes(on_board[k]);
}

// Reads a batch from `*below` rows below the top of each lane's band, wrapping round the board.
FUNCTION void read_batch(Batch batch, u32 *below, GLOBAL const uint4 *source,
                         const Lanes *lanes, Board board)
{
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r++) {
        u64 index[VECTOR];
        UNROLL for (int v = 0; v < VECTOR; v++) {
            u32 y = min(lanes->top[v] + *below, lanes->top[v] + *below - board.height);
            index[v] = (u64)y * (board.columns * QUADS) + lanes->first_quad[v];
        }
        *below = min(*below + 1, *below + 1 - board.height);
        word row[WORDS];
        UNROLL for (int q = 0; q < QUADS; q++)
            load_quads(row + 4 * q, source + q, index);
        UNROLL for (int k = 0; k < WORDS; k++)
            SLOT(k, 0)[r] = row[k];
    }
}

// Writes those rows of a finished batch that are in the band. The first is the band's row `y`.
FUNCTION void write_batch(Batch batch, int turns, int y, GLOBAL uint4 *target,
                          const Lanes *lanes, Board board)
{
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r++) {
        u32 below = y + r; // rows above the band become huge numbers
        if (VECTOR > 1 && below >= board.band_rows)
            continue;
        u64 index[VECTOR];
        bool wanted[VECTOR];
        UNROLL for (int v = 0; v < VECTOR; v++) {
            index[v] = (u64)(lanes->top[v] + below) * (board.columns * QUADS) + lanes->first_quad[v];
            wanted[v] = below < lanes->kept_rows[v];
        }
        word row[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++)
            row[k] = SLOT(k, turns)[r];
        UNROLL for (int q = 0; q < QUADS; q++)
            store_quads(row + 4 * q, target + q, index, wanted);
    }
}

// Kills the cells that touch the board from outside; those further out cannot reach it.
// The batch's first row is the band's row `y`.
FUNCTION void clear_border(Batch batch, int turns, int y, const Lanes *lanes, Board board)
{
    UNROLL_ON_GPU for (int k = 0; k < WORDS; k++)
        if (VECTOR == 1 || k == WORDS - 1 || k == board.width % WORDS)
            UNROLL for (int r = 0; r < BATCH; r++)
                SLOT(k, turns)[r] &= lanes->on_board[k];

    word first = word_from_lanes(lanes->top) + y;
    if (any_lane(first >= board.height - min(board.height, BATCH - 1u)))
        UNROLL_ON_GPU for (int r = 0; r < BATCH; r++)
            UNROLL_ON_GPU for (int k = 0; k < WORDS; k++)
                SLOT(k, turns)[r] &= all_bits_if(first + r < board.height);
}

// Takes the batch from generation g to g + 1, and one row up the board.
FUNCTION void advance(Batch batch, int g, Window *window, LOCAL word *mailbox)
{
    word *left = SLOT(-1, g), *centre = SLOT(0, g);
    shift_team(left, SLOT(WORDS - 1, g), SLOT(WORDS, g), centre, BATCH, !DEAD_BORDER, mailbox);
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
            left[r] = next_state(upper, lower, above, pair_parity);
            left[r + 1] = next_state(lower, upper, below, pair_parity);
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

KERNEL life_pass(u64 first_group, GLOBAL const uint4 *restrict source,
                 GLOBAL uint4 *restrict target, u64 width, u64 height, u64 columns, u64 band_rows,
                 u64 halo, u64 generations_wanted)
{
    TEAM_MAILBOX(BATCH);
    Board board = {(u32)width, (u32)height, (u32)columns, (u32)band_rows, (u32)halo};
    Lanes lanes;
    place_lanes(&lanes, group_in_job() * GROUP_SIZE + item_in_group(), board);

    int generations = generations_wanted, turns = VECTOR == 1 ? DEPTH : generations;
    Window windows[DEPTH];
    UNROLL_ON_GPU for (int g = 0; g < turns; g++)
        UNROLL for (int k = 0; k < WORDS; k++) {
            windows[g].cells[k] = windows[g].cells[k + 2] = 0;
            windows[g].parity[0][k] = windows[g].parity[1][k] = 0;
            windows[g].majority[0][k] = windows[g].majority[1][k] = 0;
        }

    // Few warps fit on a GPU at once, so each hides memory latency by reading a batch ahead.
    Batch batch, ahead;
    u32 below = board.height - 1 - (generations - 1) % board.height;
    if (VECTOR == 1)
        read_batch(ahead, &below, source, &lanes, board);

    // The band's row y comes in first, and its row y - generations comes out first.
    KEEP_LOOP for (int y = -generations; y - generations < (int)board.band_rows; y += BATCH) {
        if (VECTOR == 1)
            UNROLL for (int k = 1; k <= WORDS; k++)
                UNROLL for (int r = 0; r < BATCH; r++)
                    batch[k][r] = ahead[k][r];
        read_batch(VECTOR == 1 ? ahead : batch, &below, source, &lanes, board);

        // At the top of a band, the later generations have nothing useful to work on yet.
        int busy = VECTOR == 1 ? DEPTH : min(generations, (y + generations + BATCH) / 2);
        UNROLL_ON_GPU for (int g = 0; g < busy; g++) {
            // This branch also stops NVIDIA's compiler from mixing generations, which spills
            // registers, and from moving the reads down to where they are needed.
            if (g < generations) {
                if (DEAD_BORDER)
                    clear_border(batch, g, y - g, &lanes, board);
                advance(batch, g, windows + g, mailbox);
            } else {
                turn_unchanged(batch, g);
            }
        }
        write_batch(batch, turns, y - generations, target, &lanes, board);
    }
}
