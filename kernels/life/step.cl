// Up to DEPTH generations of Life in one pass over memory.
// Needs words.h and lanes.h.
//
// Layout: interleaved columns (interleave.h). Only a column's two ends need a shift.
//
// Work: the board is cut into bands of rows, and a lane walks down one column of one band. It
// reads BATCH rows, takes them through every generation, and writes them. Each generation lags
// a row behind the one before, and remembers the rows that it still needs in a Window, so only
// a band's first and last rows are computed twice.
//
// The columns of all bands are dealt to lanes in one sequence. With `halo` 1, each band has a
// wrapped-round column at either end, and gangs overlap by two lanes: errors creep into those
// outer lanes, a cell a generation, and they write nothing. With `halo` 0, a row is exactly
// one vector, whose own ends are its edges. A row's spare cells come out as rubbish.
//
// The unbounded plane is TILED. Its tiles are one column wide, and the host has chosen bands of
// columns around every live cell, with room to grow. Their outer cells are sure to stay dead, so
// they are laid side by side as if they were one band. A table says where their tiles are.
//
// Limit: logic instructions, 7.5 a word for B3/S23 plus two shifts a column. On a GPU all loops
// unroll and the Windows fill the registers, which caps DEPTH; on a CPU they stay in cache.
//
// DEPTH         most generations in a pass; at most COLUMN_CELLS
// BATCH         an even number of rows
// DEAD_BORDER   1 to keep everything outside the board dead
// TILED         1 for the plane, whose tiles have TILE_ROWS rows
// BACKGROUND    bit g is set if empty space is alive at even (0) or odd (1) generations. Memory
//               holds differences from it
// RULE          the body of next_state
// BY_POSITION   1 if RULE needs the cells above and below, and not just their sums
// AGES          further layers, which hold a dying cell's state less one
// COUNTS        1 to count the population of every generation

#define QUADS (WORDS / 4)
#define SLOTS (WORDS + 2)
#define READS_AHEAD (VECTOR == 1 && AGES <= 4) // more layers would not fit in registers twice
#define AGE_SLOTS (AGES ? AGES : 1) // C has no empty arrays

#if VECTOR == 1
#define UNROLL_ON_GPU UNROLL
#define UNROLL_ROWS UNROLL
#else
#define UNROLL_ON_GPU KEEP_LOOP
#define UNROLL_ROWS _Pragma("unroll 2")
#endif

// One word of a row with its neighbours, and the two bits of their sum.
typedef struct {
    word left, centre, right, parity, majority, age[AGE_SLOTS];
} Row;

// What a generation remembers of the last two rows that it saw, the last first.
typedef struct {
    word cells[1 + BY_POSITION][SLOTS];
    word parity[2][WORDS], majority[2][WORDS], ages[AGE_SLOTS][WORDS];
} Window;

// A batch holds words -1 to WORDS of each row. A new word k replaces the old word k - 1, which
// is not needed again, so the slots form a ring that turns once a generation.
typedef struct {
    word cells[SLOTS][BATCH], ages[AGE_SLOTS][WORDS][BATCH];
} Batch;
#define SLOT(k, turns) batch->cells[((k) + 1 + (u32)(turns) * (SLOTS - 1)) % SLOTS]

typedef struct {
    u32 width, height, columns, band_rows, halo;
    u64 layer_quads;
    // tiles[i * columns + column] is the place of the i-th tile from `lead` rows above the band.
    GLOBAL const u32 *tiles;
    u32 lead;
    u32 first_counted, counted_rows;
} Board;

// Where each of a work-item's lanes works.
typedef struct {
    u32 top[VECTOR];        // its band's first row
    u32 column[VECTOR];
    u32 kept_rows[VECTOR];  // rows that it writes
    word on_board[WORDS];   // bits that are cells of the board
} Lanes;

FUNCTION Row summed(word left, word centre, word right)
{
    Row row = {left, centre, right, LOGIC3(left, centre, right, PARITY),
               LOGIC3(left, centre, right, MAJORITY)};
    return row;
}

// Rows go in pairs, which share work. Of the rows above and below, `partner` is in the pair.
FUNCTION Row next_state(Row above, Row own, Row below, Row partner, Row other, word pair_parity)
{
    Row next;
    RULE
    return next;
}

FUNCTION word background(u64 generation)
{
    return BACKGROUND >> generation % 2 & 1 ? ~0u : 0u;
}

FUNCTION void place_lanes(Lanes *lanes, u64 item, Board board)
{
    u32 kept_lanes = GANG_LANES - 2 * board.halo, band_lanes = board.columns + 2 * board.halo;
    u32 on_board[WORDS][VECTOR];
    KEEP_LOOP for (int v = 0; v < VECTOR; v++) {
        u32 lane = (item * VECTOR + v) % GANG_LANES;
        u64 place = item * VECTOR / GANG_LANES * kept_lanes + lane;
        u64 top = place / band_lanes * board.band_rows;
        u32 column = place % band_lanes - board.halo; // -1 becomes a huge number
        bool inside = column < board.columns && top < board.height;
        bool kept = inside && lane - board.halo < kept_lanes;

        lanes->top[v] = top < board.height ? top : 0;
        lanes->column[v] = (column + board.columns) % board.columns;
        lanes->kept_rows[v] = kept ? min(board.band_rows, board.height - lanes->top[v]) : 0;
        u32 before = inside ? min(column * COLUMN_CELLS, board.width) : board.width;
        u32 cells = min(board.width - before, (u32)COLUMN_CELLS);
        // Given a formula instead of this loop, NVIDIA's compiler repeats it in every generation.
        UNROLL for (int k = 0; k < WORDS; k++) {
            on_board[k][v] = TILED ? ~0u : 0;
            KEEP_LOOP for (u32 x = k; !TILED && (DEAD_BORDER || COUNTS) && x < cells; x += WORDS)
                on_board[k][v] = on_board[k][v] << 1 | 1;
        }
    }
    UNROLL for (int k = 0; k < WORDS; k++)
        lanes->on_board[k] = word_from_lanes(on_board[k]);
}

// Row `y` of a lane's band, if the tile that holds it is at `place`.
FUNCTION u64 in_tile(u64 place, u32 y)
{
    return (place * TILE_ROWS + y % TILE_ROWS) * QUADS;
}

// Reads a batch from `*below` rows below the top of each lane's band, wrapping round the board;
// or, if TILED, below the top of the table.
FUNCTION void read_batch(Batch *batch, u32 *below, word flip, GLOBAL const uint4 *source,
                         const Lanes *lanes, Board board)
{
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r++) {
        u64 index[VECTOR];
        UNROLL for (int v = 0; v < VECTOR; v++) {
            u32 y = min(lanes->top[v] + *below, lanes->top[v] + *below - board.height);
            u32 entry = *below / TILE_ROWS * board.columns + lanes->column[v];
            index[v] = TILED ? in_tile(board.tiles[entry], *below)
                             : (u64)y * (board.columns * QUADS) + lanes->column[v] * QUADS;
        }
        *below = min(*below + 1, TILED ? board.height + 2 * board.lead - 1 : *below + 1 - board.height);
        word row[1 + AGES][WORDS];
        UNROLL for (int p = 0; p <= AGES; p++)
            UNROLL for (int q = 0; q < QUADS; q++)
                load_quads(row[p] + 4 * q, source + p * board.layer_quads + q, index);
        // In memory, the first layer marks dying cells as well as live ones.
        UNROLL for (int k = 0; k < WORDS; k++) {
            SLOT(k, 0)[r] = row[0][k] ^ flip;
            UNROLL for (int p = 0; p < AGES; p++)
                SLOT(k, 0)[r] &= ~(batch->ages[p][k][r] = row[1 + p][k]);
        }
    }
}

FUNCTION word occupied(const Batch *batch, int turns, int k, int r, word flip)
{
    word cells = SLOT(k, turns)[r] ^ flip;
    UNROLL for (int p = 0; p < AGES; p++)
        cells |= batch->ages[p][k][r];
    return cells;
}

// Writes those rows of a finished batch that are in the band. The first is the band's row `y`.
FUNCTION void write_batch(const Batch *batch, int turns, int y, word flip, GLOBAL uint4 *target,
                          const Lanes *lanes, Board board)
{
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r++) {
        u32 below = y + r; // rows above the band become huge numbers
        if (VECTOR > 1 && below >= board.band_rows)
            continue;
        u64 index[VECTOR];
        bool wanted[VECTOR];
        UNROLL for (int v = 0; v < VECTOR; v++) {
            u32 column = lanes->column[v];
            // Tiles go in reading order, after the blank one that stands for all empty space.
            index[v] = TILED ? in_tile(1 + below / TILE_ROWS * board.columns + column, below)
                             : (u64)(lanes->top[v] + below) * (board.columns * QUADS) + column * QUADS;
            wanted[v] = below < lanes->kept_rows[v];
        }
        UNROLL for (int p = 0; p <= AGES; p++) {
            word row[WORDS];
            UNROLL for (int k = 0; k < WORDS; k++)
                row[k] = p ? batch->ages[p - 1][k][r] : occupied(batch, turns, k, r, flip);
            UNROLL for (int q = 0; q < QUADS; q++)
                store_quads(row + 4 * q, target + p * board.layer_quads + q, index, wanted);
        }
    }
}

// Adds two words to `sum`, bit by bit, and gives the carries.
FUNCTION word carry_of(word *sum, word a, word b)
{
    word carry = LOGIC3(*sum, a, b, MAJORITY);
    *sum = LOGIC3(*sum, a, b, PARITY);
    return carry;
}

// The live cells that each lane would write, in the rows that are counted. Counting bits is slow,
// so words are first added bit by bit, and only every eighth needs it.
FUNCTION word count_batch(const Batch *batch, int turns, int y, word flip, const Lanes *lanes,
                          Board board)
{
    word eights = 0, fours = 0, twos = 0, ones = 0, kept_rows = word_from_lanes(lanes->kept_rows);
    word past_first = word_from_lanes(lanes->top) + y - board.first_counted;
    UNROLL_ON_GPU for (int r = 0; r < BATCH; r += 2) {
        word is_counted[2], carries[2];
        UNROLL for (int i = 0; i < 2; i++)
            is_counted[i] = all_bits_if((past_first + r + i < board.counted_rows) &
                                        ((u32)(y + r + i) < kept_rows));
        UNROLL for (int q = 0; q < WORDS; q += 4) {
            UNROLL for (int i = 0; i < 2; i++) {
                word cells[4];
                UNROLL for (int k = 0; k < 4; k++)
                    cells[k] = LOGIC3(occupied(batch, turns, q + k, r + i, flip),
                                      lanes->on_board[q + k], is_counted[i], ALL_THREE);
                word first = carry_of(&ones, cells[0], cells[1]);
                carries[i] = carry_of(&twos, first, carry_of(&ones, cells[2], cells[3]));
            }
            eights += bits_set(carry_of(&fours, carries[0], carries[1]));
        }
    }
    return 8 * eights + 4 * bits_set(fours) + 2 * bits_set(twos) + bits_set(ones);
}

// Kills the cells that touch the board from outside; those further out cannot reach it.
// The batch's first row is the band's row `y`.
FUNCTION void clear_border(Batch *batch, int turns, int y, const Lanes *lanes, Board board)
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
FUNCTION void advance(Batch *batch, int g, Window *window, LOCAL word *mailbox)
{
    word *left = SLOT(-1, g), *centre = SLOT(0, g);
    shift_gang(left, SLOT(WORDS - 1, g), SLOT(WORDS, g), centre, BATCH, !DEAD_BORDER, mailbox);
    Row seen[2];
    UNROLL for (int i = 0; i <= BY_POSITION; i++) {
        seen[i].centre = window->cells[i][0], seen[i].right = window->cells[i][1];
        window->cells[i][0] = left[BATCH - 1 - i], window->cells[i][1] = centre[BATCH - 1 - i];
    }

    UNROLL_ON_GPU for (int k = 0; k < WORDS; k++) {
        word *right = SLOT(k + 1, g);
        UNROLL for (int i = 0; i <= BY_POSITION; i++) {
            seen[i].left = seen[i].centre, seen[i].centre = seen[i].right;
            seen[i].right = window->cells[i][k + 2];
        }
        Row upper = seen[0], above = seen[BY_POSITION];
        upper.parity = window->parity[0][k], upper.majority = window->majority[0][k];
        above.parity = window->parity[1][k], above.majority = window->majority[1][k];
        UNROLL for (int p = 0; p < AGES; p++)
            upper.age[p] = window->ages[p][k];

        UNROLL_ROWS for (int r = 0; r < BATCH; r += 2) {
            Row lower = summed(left[r], centre[r], right[r]);
            Row below = summed(left[r + 1], centre[r + 1], right[r + 1]);
            UNROLL for (int p = 0; p < AGES; p++)
                lower.age[p] = batch->ages[p][k][r], below.age[p] = batch->ages[p][k][r + 1];
            word pair_parity = upper.parity ^ lower.parity;
            Row first = next_state(above, upper, lower, lower, above, pair_parity);
            Row second = next_state(upper, lower, below, upper, below, pair_parity);
            left[r] = first.centre, left[r + 1] = second.centre;
            UNROLL for (int p = 0; p < AGES; p++)
                batch->ages[p][k][r] = first.age[p], batch->ages[p][k][r + 1] = second.age[p];
            above = lower, upper = below;
        }

        window->cells[BY_POSITION][k + 2] = above.right, window->cells[0][k + 2] = upper.right;
        window->parity[0][k] = upper.parity, window->majority[0][k] = upper.majority;
        window->parity[1][k] = above.parity, window->majority[1][k] = above.majority;
        UNROLL for (int p = 0; p < AGES; p++)
            window->ages[p][k] = upper.age[p];
        left = centre, centre = right;
    }
}

FUNCTION void clear_window(Window *window)
{
    UNROLL for (int k = 0; k < WORDS; k++) {
        UNROLL for (int i = 0; i < 2; i++) {
            window->cells[i * BY_POSITION][k] = window->cells[i * BY_POSITION][k + 2] = 0;
            window->parity[i][k] = window->majority[i][k] = 0;
        }
        UNROLL for (int p = 0; p < AGES; p++)
            window->ages[p][k] = 0;
    }
}

// Registers cannot be indexed at run time, so on a GPU the ring turns DEPTH times in any pass.
FUNCTION void turn_unchanged(Batch *batch, int g)
{
    UNROLL for (int k = 0; k < WORDS; k++)
        UNROLL_ON_GPU for (int r = 0; r < BATCH; r++)
            SLOT(k, g + 1)[r] = SLOT(k, g)[r];
}

// `start` is the first generation, of which only the lowest bit matters. If COUNTS, each
// generation has a row of `counts`, from `first_row` on, whose `counters` the groups share out.
KERNEL life_pass(u64 first_group, GLOBAL const uint4 *restrict source,
                 GLOBAL uint4 *restrict target, u64 layer_quads, u64 width, u64 height, u64 columns,
                 u64 band_rows, u64 halo, GLOBAL const u32 *tiles, u64 lead, u64 first_counted,
                 u64 counted_rows, u64 start, GLOBAL u32 *counts, u64 counters, u64 first_row,
                 u64 generations_wanted)
{
    GANG_MAILBOX(BATCH);
    Board board = {(u32)width, (u32)height, (u32)columns, (u32)band_rows, (u32)halo,
                   layer_quads, tiles, (u32)lead, (u32)first_counted, (u32)counted_rows};
    Lanes lanes;
    place_lanes(&lanes, group_in_job() * GROUP_SIZE + item_in_group(), board);

    int generations = generations_wanted, turns = VECTOR == 1 ? DEPTH : generations;
    Window windows[DEPTH];
    word populations[DEPTH];
    UNROLL_ON_GPU for (int g = 0; g < turns; g++) {
        clear_window(windows + g);
        populations[g] = 0;
    }

    // Few warps fit on a GPU at once, so each hides memory latency by reading a batch ahead.
    Batch batch, ahead;
    u32 below = TILED ? board.lead - generations : board.height - 1 - (generations - 1) % board.height;
    if (READS_AHEAD)
        read_batch(&ahead, &below, background(start), source, &lanes, board);

    // The band's row y comes in first, and its row y - generations comes out first.
    KEEP_LOOP for (int y = -generations; y - generations < (int)board.band_rows; y += BATCH) {
        if (READS_AHEAD)
            batch = ahead;
        read_batch(READS_AHEAD ? &ahead : &batch, &below, background(start), source, &lanes, board);

        // At the top of a band, the later generations have nothing useful to work on yet.
        int busy = VECTOR == 1 ? DEPTH : min(generations, (y + generations + BATCH) / 2);
        UNROLL_ON_GPU for (int g = 0; g < busy; g++) {
            // This branch also stops NVIDIA's compiler from mixing generations, which spills
            // registers, and from moving the reads down to where they are needed.
            if (g < generations) {
                if (DEAD_BORDER)
                    clear_border(&batch, g, y - g, &lanes, board);
                advance(&batch, g, windows + g, mailbox);
                if (COUNTS)
                    populations[g] += count_batch(&batch, g + 1, y - g - 1,
                                                  background(start + g + 1), &lanes, board);
            } else {
                turn_unchanged(&batch, g);
            }
        }
        write_batch(&batch, turns, y - generations, background(start + generations), target, &lanes,
                    board);
    }

    counts += COUNTS ? first_row * counters + (u32)group_in_job() % (u32)counters : 0;
    UNROLL_ON_GPU for (int g = 0; COUNTS && g < turns; g++)
        if (g < generations)
            atomic_add(counts + g * counters, sum_of_lanes(populations[g]));
}
