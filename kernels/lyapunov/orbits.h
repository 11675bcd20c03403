// The Lyapunov exponents of CHAINS vectors of samples, iterated in step to hide latency.
// gpuca/lyapunov/maps.py derives the two forms of the map, and its engines make the tables.
//
// QUADRATIC   1: z = c - z * z, with derivative z. 0: z = z * (r - z * r / 2), with 1 - z
// MAY_ESCAPE  1 if a rate reaches 4. An orbit that leaves [0, 2] is then sent to infinity, since
//             low rates could otherwise bring it back to 0
// CONSTANTS   room for a sample's constants: c for each place in the word, or r and -r / 2 for
//             each letter
// STRETCH     steps between renormalisations
// SCHEDULE    if defined, the schedule's contents. The steps are then unrolled, which keeps a
//             GPU's constants in registers. A CPU reads them from its cache for nothing, so one
//             build serves every word
// PAUSES      1 if a pixel would outlast a launch. The work then stops between two laps when its
//             fuel is spent, and a later launch takes it up
//
// Derivatives are multiplied, not logged, and after each stretch the product's exponent moves
// into an integer. An orbit that ends a lap exactly where it began repeats that lap for ever.
// Such laps are counted rather than multiplied in, so a sample gets the same bits whether it
// stops there or runs on with its neighbours.

enum { CONSTANT_COUNT, WARMUP, WARMUP_PLACE, ITERATIONS, LAP, LAP_PLACE, SPELLING };
enum { START_ROW, OFFSET_ROW, FIRST_CONSTANT_ROW };

#ifdef SCHEDULE
CONSTANT u32 known_schedule[] = {SCHEDULE};
#define scheduled(field) known_schedule[field]
#define KNOWN true
#define UNROLL_IF_KNOWN UNROLL
#else
#define scheduled(field) job.schedule[field]
#define KNOWN false
#define UNROLL_IF_KNOWN KEEP_LOOP
#endif

#define EACH_CHAIN UNROLL for (int chain = 0; chain < CHAINS; chain++)

// A product starts this high, since it can double at each step but shrink much faster.
#define TOP_EXPONENT (EXPONENT_BIAS - STRETCH - 3)
#define LEAST_DERIVATIVE with_exponent((real)1, -FRACTION_BITS - 1)

typedef struct {
    GLOBAL const u32 *schedule;
    scalar seepage; // added at each step, so that a dying orbit never reaches slow subnormals
    bool exits_early;
} Job;

typedef struct {
    real start[CHAINS], offset[CHAINS], constants[CONSTANTS][CHAINS];
} Samples;

// The product of an orbit's derivatives is `product` * 2^(`twos` - TOP_EXPONENT).
typedef struct {
    real z[CHAINS], product[CHAINS];
    whole twos[CHAINS];
    whole underflow[CHAINS]; // negative once the product has lost digits
} Orbits;

enum { FRESH, WARMING_UP, MEASURING };

// How far a work-item has got with one sample of each of its pixels. It starts as zeros.
typedef struct {
    Orbits orbits;
    real product[CHAINS], exponents[CHAINS];
    whole twos[CHAINS], repeats[CHAINS], is_found[CHAINS];
    int floored, stage, laps_left, fuel;
} Work;

#define is_at(wanted) (!PAUSES || work->stage == wanted)
#define must_pause() (PAUSES && work->fuel <= 0)

// A GPU cannot index its registers, so it chooses among them unless the loop is `unrolled`.
FUNCTION real constant_of(const Samples *samples, u32 index, int chain, bool unrolled)
{
    if (VECTOR > 1 || unrolled)
        return samples->constants[index][chain];
    real value = samples->constants[0][chain];
    UNROLL for (u32 other = 1; other < CONSTANTS; other++)
        value = index == other ? samples->constants[other][chain] : value;
    return value;
}

FUNCTION real next_point(real z, const Samples *samples, u32 index, int chain, bool unrolled,
                         Job job)
{
    real first = constant_of(samples, index, chain, unrolled);
#if QUADRATIC
    return fma(-z, z, first);
#else
    real second = constant_of(samples, index + 1, chain, unrolled);
    z = fma(z, fma(z, second, first), (real)job.seepage);
    return MAY_ESCAPE ? (z > 2 ? UNLIMITED : z) : z;
#endif
}

#if QUADRATIC
#define derivative(z) (z)
#define times_derivative(product, z) ((product) * (z))
#define has_escaped(z) 0
#else
#define derivative(z) (1 - (z))
#define times_derivative(product, z) fma(-(z), product, product)
#define has_escaped(z) !(((z) >= 0) & ((z) <= 2))
#endif

FUNCTION void renormalise(real *product, whole *twos)
{
    *twos += biased_exponent(*product) - (EXPONENT_BIAS + TOP_EXPONENT);
    *product = with_exponent(*product, TOP_EXPONENT);
}

FUNCTION void warm_up(Orbits *orbits, const Samples *samples, u32 steps, Job job)
{
    UNROLL_IF_KNOWN for (u32 step = 0; step < steps; step++) {
        u32 index = scheduled(SPELLING + step);
        EACH_CHAIN
            orbits->z[chain] = next_point(orbits->z[chain], samples, index, chain, KNOWN, job);
    }
}

// Steps on from `place` in the word, with a fresh product.
FUNCTION void measure(Orbits *orbits, const Samples *samples, u32 place, u32 steps, bool floored,
                      Job job)
{
    EACH_CHAIN {
        orbits->product[chain] = with_exponent((real)1, TOP_EXPONENT);
        orbits->twos[chain] = 0;
    }
    if (floored) {
        KEEP_LOOP for (u32 step = 0; step < steps; step++) EACH_CHAIN {
            real z = orbits->z[chain];
            orbits->product[chain] *= fmax(fabs(derivative(z)), LEAST_DERIVATIVE);
            renormalise(&orbits->product[chain], &orbits->twos[chain]);
            u32 index = scheduled(SPELLING + place + step);
            orbits->z[chain] = next_point(z, samples, index, chain, false, job);
        }
        return;
    }
    // NVRTC does not always unroll a loop over stretches. A CPU's compiler needs that loop, or it
    // spills the orbits to make room for what is used only between stretches.
    const u32 at_once = KNOWN ? 1 : STRETCH;
    UNROLL_IF_KNOWN for (u32 first = 0; first < steps; first += at_once) {
        u32 end = KNOWN ? first + 1 : min(first + at_once, steps);
        UNROLL_IF_KNOWN for (u32 step = first; step < end; step++) {
            u32 index = scheduled(SPELLING + place + step);
            EACH_CHAIN {
                real z = orbits->z[chain];
                orbits->product[chain] = times_derivative(orbits->product[chain], z);
                orbits->z[chain] = next_point(z, samples, index, chain, KNOWN, job);
            }
        }
        if (KNOWN && end % STRETCH && end < steps)
            continue;
        EACH_CHAIN {
            // A product this low may have been subnormal earlier in the stretch.
            orbits->underflow[chain] |= biased_exponent(orbits->product[chain]) - (STRETCH + 1);
            renormalise(&orbits->product[chain], &orbits->twos[chain]);
        }
    }
}

FUNCTION bool any_moved(const Orbits *orbits, const real *before)
{
    whole moved = 0;
    EACH_CHAIN moved |= orbits->z[chain] != before[chain];
    return any_lane(moved);
}

// False if it has paused.
FUNCTION bool follow(Work *work, const Samples *samples, bool floored, Job job)
{
    u32 lap = scheduled(LAP), iterations = scheduled(ITERATIONS);
    Orbits *orbits = &work->orbits;
    real before[CHAINS];
    if (is_at(FRESH)) {
        EACH_CHAIN {
            orbits->z[chain] = samples->start[chain];
            orbits->underflow[chain] = 0;
        }
        work->stage = WARMING_UP, work->laps_left = scheduled(WARMUP) / lap;
    }
    if (is_at(WARMING_UP)) {
        KEEP_LOOP for (; work->laps_left > 0; work->laps_left--) {
            if (must_pause())
                return false;
            work->fuel -= lap;
            EACH_CHAIN before[chain] = orbits->z[chain];
            warm_up(orbits, samples, lap, job);
            if (job.exits_early && !any_moved(orbits, before))
                break;
        }
        warm_up(orbits, samples, scheduled(WARMUP) % lap, job);

        // The odd steps come first, so that only whole laps are left to skip.
        measure(orbits, samples, scheduled(WARMUP_PLACE), iterations % lap, floored, job);
        EACH_CHAIN {
            work->product[chain] = orbits->product[chain];
            work->twos[chain] = orbits->twos[chain];
            work->repeats[chain] = 0;
        }
        work->stage = MEASURING, work->laps_left = iterations / lap;
        work->fuel -= scheduled(WARMUP) % lap + iterations % lap;
    }
    KEEP_LOOP while (work->laps_left > 0) {
        if (must_pause())
            return false;
        work->fuel -= lap;
        EACH_CHAIN before[chain] = orbits->z[chain];
        measure(orbits, samples, scheduled(LAP_PLACE), lap, floored, job);
        work->laps_left--;
        EACH_CHAIN {
            whole moved = orbits->z[chain] != before[chain];
            work->product[chain] *= moved ? with_exponent(orbits->product[chain], 0) : (real)1;
            work->repeats[chain] += moved ? (whole)0 : (whole)1;
            work->twos[chain] += orbits->twos[chain];
            renormalise(&work->product[chain], &work->twos[chain]);
        }
        if (job.exits_early && !any_moved(orbits, before))
            break;
    }
    work->stage = FRESH;
    return true;
}

FUNCTION real exponent_of(const Work *work, const Samples *samples, int chain, Job job)
{
    const Orbits *orbits = &work->orbits;
    real last_lap = log(with_exponent(orbits->product[chain], 0));
    real sum = log(with_exponent(work->product[chain], 0));
    sum = fma(to_real(work->repeats[chain] + work->laps_left), last_lap, sum);
    sum = fma(to_real(work->twos[chain] + work->laps_left * orbits->twos[chain]), (real)LN2, sum);
    real exponent = sum / (scalar)scheduled(ITERATIONS) + samples->offset[chain];
    return has_escaped(orbits->z[chain]) ? UNLIMITED : exponent;
}

// Only a nearly superstable orbit underflows. It runs again, with a floor under each derivative.
// False if it has paused.
FUNCTION bool find_exponents(Work *work, const Samples *samples, Job job)
{
    UNROLL_IF_KNOWN for (int floored = 0; floored < 2; floored++) {
        if (PAUSES && floored < work->floored)
            continue;
        work->floored = floored;
        if (must_pause() || !follow(work, samples, floored, job))
            return false;
        whole any_wanted = 0;
        EACH_CHAIN {
            real found = exponent_of(work, samples, chain, job);
            whole is_kept = floored ? work->is_found[chain] : (whole)0;
            work->exponents[chain] = is_kept ? work->exponents[chain] : found;
            work->is_found[chain] = work->orbits.underflow[chain] >= 0;
            any_wanted |= work->orbits.underflow[chain] < 0;
        }
        if (!any_lane(any_wanted))
            break;
    }
    work->floored = 0;
    return true;
}
