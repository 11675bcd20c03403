// Seeding, counting and moving cells in packed rows.
//
// Layout: a row is `pitch` 64-bit words, with cell x in bit x % 64 of word x / 64. Bits past
// the end of a row are zero.
// Work and limits: see each kernel.

// The bits of word `word` that hold cells left <= x < right. It must hold at least one.
FUNCTION u64 bits_between(u64 word, u64 left, u64 right)
{
    u64 all = ~(u64)0;
    return (word == left / 64 ? all << left % 64 : all) &
           (word == right / 64 ? ~(all << right % 64) : all);
}

// A task fills one word of a rectangle. Each cell has a random 32-bit number, and lives if that
// is below `threshold`. The 64 numbers are drawn a bit at a time from the top, until all are
// decided: once for a density of 1/2, and about seven times at worst. Limit: multiplication.
KERNEL fill_random(SPREAD, GLOBAL u64 *words, u64 pitch, u64 top, u64 left, u64 right, u64 seed,
                   u64 threshold)
{
    u64 across = (right + 63) / 64 - left / 64;
    FOR_EACH_TASK(task) {
        u64 y = top + task / across, word = left / 64 + task % across;
        u64 row_seed = split_mix(seed, y), undecided = bits_between(word, left, right);
        u64 alive = threshold >> 32 ? undecided : 0, draw = 32 * word;
        for (u32 rest = threshold; rest && undecided; rest <<= 1) {
            u64 threshold_bit = rest >> 31 ? ~(u64)0 : 0;
            u64 differs = undecided & (split_mix(row_seed, draw++) ^ threshold_bit);
            alive |= differs & threshold_bit;
            undecided ^= differs;
        }
        words[y * pitch + word] = alive;
    }
}

// A task counts one word, and a group writes one total. Limit: memory bandwidth.
KERNEL count_bits(SPREAD, GLOBAL const u64 *words, GLOBAL u32 *totals)
{
    LOCAL_ARRAY u32 counts[GROUP_SIZE];
    u32 count = 0;
    FOR_EACH_TASK(i) count += popcount(words[i]);
    counts[item_in_group()] = count;
    sync_group();
    if (item_in_group() == 0) {
        for (u32 item = 1; item < GROUP_SIZE; item++)
            count += counts[item];
        totals[group_in_job()] = count;
    }
}

// A task counts one rectangle of the mesh that the edges draw. Limit: memory latency.
KERNEL count_mesh(SPREAD, GLOBAL const u64 *words, u64 pitch, GLOBAL const u64 *row_edges,
                  GLOBAL const u64 *column_edges, u64 across, GLOBAL u32 *counts)
{
    FOR_EACH_TASK(task) {
        u64 top = row_edges[task / across], bottom = row_edges[task / across + 1];
        u64 left = column_edges[task % across], right = column_edges[task % across + 1];
        u32 count = 0;
        u64 first = left / 64, last = (right - 1) / 64;
        for (u64 word = first; word <= last; word += max(last - first, (u64)1)) { // the two ends
            u64 mask = bits_between(word, left, right);
            KEEP_LOOP for (u64 y = top; y < bottom; y++)
                count += popcount(words[y * pitch + word] & mask);
        }
        if (last - first > 1)
            KEEP_LOOP for (u64 y = top; y < bottom; y++)
                for (u64 word = first + 1; word < last; word++)
                    count += popcount(words[y * pitch + word]);
        counts[task] = count;
    }
}

// A task copies one row of a tile. `moves` has each tile's first word in the source, and then in
// the target. Limit: memory latency.
KERNEL copy_tiles(SPREAD, GLOBAL const u64 *restrict source, u64 source_pitch,
                  GLOBAL u64 *restrict target, u64 target_pitch, GLOBAL const u64 *moves, u64 rows,
                  u64 words)
{
    FOR_EACH_TASK(task) {
        u64 tile = task / rows, y = task % rows;
        u64 from = moves[2 * tile] + y * source_pitch, to = moves[2 * tile + 1] + y * target_pitch;
        SCALAR_LOOP for (u64 word = 0; word < words; word++)
            target[to + word] = source[from + word];
    }
}

// These two go between a rectangle of the grid and an array of it with a byte a cell, which starts
// at `cells[first]` and has rows `cells_pitch` apart. Layer 0 marks the cells that are not 0, and
// the others hold the bits of state - 1.
#define CELLS_AND_WORDS                                                                       \
    GLOBAL u64 *words, u64 pitch, u64 layer_words, u64 layers, u64 top, u64 left, u64 right, \
        GLOBAL u8 *cells, u64 first, u64 cells_pitch

// A task writes one word of each layer. Limit: reading single bytes.
KERNEL pack_cells(SPREAD, CELLS_AND_WORDS)
{
    u64 across = (right + 63) / 64 - left / 64;
    FOR_EACH_TASK(task) {
        u64 y = task / across, word = left / 64 + task % across;
        for (u32 layer = 0; layer < layers; layer++) {
            u64 place = layer * layer_words + (top + y) * pitch + word;
            u64 bits = words[place] & ~bits_between(word, left, right);
            for (u64 x = max(left, 64 * word); x < min(right, 64 * word + 64); x++) {
                u32 state = cells[first + y * cells_pitch + x - left];
                bits |= (u64)(state && (!layer || (state - 1) >> (layer - 1) & 1)) << x % 64;
            }
            words[place] = bits;
        }
    }
}

// A task writes one cell. Limit: writing single bytes.
KERNEL unpack_cells(SPREAD, CELLS_AND_WORDS)
{
    FOR_EACH_TASK(task) {
        u64 y = task / (right - left), x = left + task % (right - left);
        GLOBAL const u64 *word = words + (top + y) * pitch + x / 64;
        u32 state = word[0] >> x % 64 & 1;
        for (u32 layer = 1; layer < layers; layer++)
            state += (word[layer * layer_words] >> x % 64 & 1) << (layer - 1);
        cells[first + y * cells_pitch + x - left] = state;
    }
}
