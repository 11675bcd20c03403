// A tile of a Lyapunov fractal, as exponents or as finished pixels.
//
// Layout   All that a sample starts from is a value of its column combined with a value of its
//          row. The tables `across` and `down` hold these as [sample in the pixel][table row]
//          [pixel]. The result is plain rows of `columns` pixels, a multiple of VECTOR.
// Work     A work-item takes CHAINS runs of VECTOR pixels, and all the samples of each. Runs are
//          dealt down bands of `band` rows, so that those in step (a CPU's chains, or a GPU's
//          warp) form a compact patch, whose orbits tend to settle together.
// Limit    Multiply-add issue: two instructions a step in the quadratic form, three in the other.
//
// COLOUR_STEPS   intervals in each half of the table of colours
// PAUSED_BYTES   the room that the host gives each work-item's Paused

#define TILE_PARAMETERS                                                                     \
    u64 first_group, GLOBAL const u32 *schedule, GLOBAL const scalar *numbers,              \
        GLOBAL const scalar *across, GLOBAL const scalar *down, u64 rows, u64 columns,      \
        u64 band, u64 exits_early, u64 fuel, GLOBAL Paused *paused, GLOBAL u32 *unfinished
#define TILE_ARGUMENTS first_group, across, down, rows, columns, band

enum { SEEPAGE, STABLE_SCALE, CHAOTIC_SCALE };

// Colours have a fourth, unused channel, so that a CPU handles one in a single register.
#define CHANNELS 4
#define PIXELS (CHAINS * VECTOR)

// All that a work-item keeps from one launch to the next, if it PAUSES. It starts as zeros.
typedef struct {
    Work work;
    scalar light[PIXELS * CHANNELS];
    u32 sample, is_finished;
} Paused;
typedef char paused_fits[sizeof(Paused) <= PAUSED_BYTES ? 1 : -1];

#define OWN_PAUSED (paused + (PAUSES ? group_in_launch() * GROUP_SIZE + item_in_group() : 0))

// False if an earlier launch finished the item. It counts as finished unless it pauses again.
FUNCTION bool take_up(Work *work, GLOBAL Paused *own, int fuel)
{
    if (PAUSES) {
        if (own->is_finished)
            return false;
        *work = own->work, own->is_finished = 1;
    }
    work->fuel = PAUSES ? fuel : 0;
    return true;
}

FUNCTION void pause(const Work *work, GLOBAL Paused *own, GLOBAL u32 *unfinished)
{
    own->work = *work, own->is_finished = 0;
    atomic_add(unfinished, 1u);
}

typedef struct {
    GLOBAL const scalar *across, *down;
    u32 rows, columns;
    u32 row[CHAINS], column[CHAINS]; // the last band may have rows past the tile's
} Patch;

FUNCTION Patch own_patch(u64 first_group, GLOBAL const scalar *across, GLOBAL const scalar *down,
                         u32 rows, u32 columns, u32 band)
{
    Patch patch = {across, down, rows, columns};
    u32 runs_across = columns / VECTOR;
    EACH_CHAIN {
        u32 run = (group_in_job() * GROUP_SIZE + item_in_group()) * CHAINS + chain;
        patch.row[chain] = run / band / runs_across * band + run % band;
        patch.column[chain] = run / band % runs_across * VECTOR;
    }
    return patch;
}

// Finds the exponents of the sample at (x, y) within each pixel. False if it has paused.
FUNCTION bool sample_patch(Work *work, const Patch *patch, u32 x, u32 y, Job job)
{
    Samples samples;
    u32 count = scheduled(CONSTANT_COUNT), table_rows = FIRST_CONSTANT_ROW + count;
    GLOBAL const scalar *across[CHAINS], *down[CHAINS];
#define COMBINED(row, by) \
    (load_real(across[chain] + (row) * patch->columns) by down[chain][(row) * patch->rows])
    EACH_CHAIN {
        across[chain] = patch->across + x * table_rows * patch->columns + patch->column[chain];
        down[chain] =
            patch->down + y * table_rows * patch->rows + min(patch->row[chain], patch->rows - 1);
        samples.start[chain] = COMBINED(START_ROW, *);
        samples.offset[chain] = COMBINED(OFFSET_ROW, +);
    }
#if VECTOR == 1
    count = CONSTANTS; // known, so that the constants can be registers
    UNROLL
#endif
    for (u32 index = 0; index < count; index++)
        EACH_CHAIN samples.constants[index][chain] = COMBINED(FIRST_CONSTANT_ROW + index, *);
    return find_exponents(work, &samples, job);
}

KERNEL lyapunov_exponents(TILE_PARAMETERS, GLOBAL scalar *result)
{
    Job job = {schedule, numbers[SEEPAGE], exits_early != 0};
    Patch patch = own_patch(TILE_ARGUMENTS);
    Work work;
    if (!take_up(&work, OWN_PAUSED, fuel))
        return;
    if (!sample_patch(&work, &patch, 0, 0, job)) {
        pause(&work, OWN_PAUSED, unfinished);
        return;
    }
    EACH_CHAIN if (patch.row[chain] < rows)
        store_real(work.exponents[chain], result + patch.row[chain] * columns + patch.column[chain]);
}

// Where an exponent lies in the table of colours; see gpuca/lyapunov/palette.py.
FUNCTION real colour_position(real exponent, GLOBAL const scalar *numbers)
{
    whole stable = exponent < 0;
    real scale = stable ? (real)numbers[STABLE_SCALE] : (real)numbers[CHAOTIC_SCALE];
    real depth = (1 - scale / (fabs(exponent) + scale)) * COLOUR_STEPS;
    real position = stable ? depth : depth + (COLOUR_STEPS + 2);
    return exponent < UNLIMITED ? position : (real)(2 * (COLOUR_STEPS + 2));
}

FUNCTION real to_srgb(real light)
{
    real curve = exp2(log2(light) * ((scalar)5 / 12)) * ((scalar)1055 / 1000) - (scalar)55 / 1000;
    return light > (scalar)31308 / 10000000 ? curve : light * ((scalar)1292 / 100);
}

// Averages side x side samples in linear light, and writes RGB of `depth` bits a channel.
KERNEL lyapunov_pixels(TILE_PARAMETERS, GLOBAL u8 *result, GLOBAL const scalar *colours, u64 side,
                       u64 depth)
{
    Job job = {schedule, numbers[SEEPAGE], exits_early != 0};
    Patch patch = own_patch(TILE_ARGUMENTS);
    GLOBAL Paused *own = OWN_PAUSED;
    Work work;
    if (!take_up(&work, own, fuel))
        return;
    scalar light[PIXELS * CHANNELS];
    for (int i = 0; i < PIXELS * CHANNELS; i += VECTOR)
        store_real(PAUSES ? load_real(own->light + i) : (real)0, light + i);
    KEEP_LOOP for (u32 sample = PAUSES ? own->sample : 0; sample < side * side; sample++) {
        if (!sample_patch(&work, &patch, sample % (u32)side, sample / (u32)side, job)) {
            for (int i = 0; i < PIXELS * CHANNELS; i++)
                own->light[i] = light[i];
            own->sample = sample;
            pause(&work, own, unfinished);
            return;
        }
        scalar positions[PIXELS];
        EACH_CHAIN
            store_real(colour_position(work.exponents[chain], numbers), positions + chain * VECTOR);
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            int below = (int)positions[pixel];
            scalar part = positions[pixel] - below;
            GLOBAL const scalar *colour = colours + below * CHANNELS;
            UNROLL for (int c = 0; c < CHANNELS; c++)
                light[pixel * CHANNELS + c] += colour[c] + part * (colour[CHANNELS + c] - colour[c]);
        }
    }

    scalar share = 1 / (scalar)(side * side), white = (1 << depth) - 1;
    for (int i = 0; i < PIXELS * CHANNELS; i += VECTOR)
        store_real(to_srgb(load_real(light + i) * share) * white + (scalar)1 / 2, light + i);
    EACH_CHAIN if (patch.row[chain] < rows) {
        u64 first = (patch.row[chain] * columns + patch.column[chain]) * 3;
        for (int lane = 0; lane < VECTOR; lane++) UNROLL for (int c = 0; c < 3; c++) {
            int level = (int)light[(chain * VECTOR + lane) * CHANNELS + c];
            if (depth == 8)
                result[first + lane * 3 + c] = level;
            else
                ((GLOBAL u16 *)result)[first + lane * 3 + c] = level;
        }
    }
}
