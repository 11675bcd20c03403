// Moving bits between lanes, and between lanes and memory. Needs words.h.
//
// A gang is GANG_LANES lanes that run in step and can pass bits to each other:
// one vector on a CPU, one warp under CUDA, and one work-group on an OpenCL GPU.

#if VECTOR > 1
#define GANG_LANES VECTOR
#elif defined(__CUDACC__)
#define GANG_LANES 32
#else
#define GANG_LANES GROUP_SIZE
#endif

// shift_gang treats a gang's lanes as one string of bits, with lane 0 lowest. For each i below
// `count` it makes raised[i] from up[i], one bit higher, and lowered[i] from down[i], one bit
// lower. A vector's ends join if it is a `ring`, and else take in zeros; other gangs' ends take in
// rubbish. The whole gang must call it, with the mailbox that GANG_MAILBOX(count) declares at
// the top of the kernel.
#define SHIFT_GANG_PARAMETERS                                                            \
    word *raised, const word *up, word *lowered, const word *down, int count, bool ring, \
        LOCAL word *mailbox

#if VECTOR > 1

#define GANG_MAILBOX(count) LOCAL word *mailbox = 0

#if VECTOR == 4
#define PREVIOUS_LANES s3012
#define NEXT_LANES s1230
#define LAST_LANE s3
#elif VECTOR == 8
#define PREVIOUS_LANES s70123456
#define NEXT_LANES s12345670
#define LAST_LANE s7
#else
#define PREVIOUS_LANES sf0123456789abcde
#define NEXT_LANES s123456789abcdef0
#define LAST_LANE sf
#endif

FUNCTION void shift_gang(SHIFT_GANG_PARAMETERS)
{
    for (int i = 0; i < count; i++) {
        word left = up[i] << 1 | up[i] >> 31, right = down[i] >> 1 | down[i] << 31;
        word previous = left.PREVIOUS_LANES, next = right.NEXT_LANES;
        if (!ring)
            previous.s0 = next.LAST_LANE = 0;
        raised[i] = LOGIC3((word)1, previous, left, FIRST_PICKS);
        lowered[i] = LOGIC3((word)0x80000000, next, right, FIRST_PICKS);
    }
}

#elif defined(__CUDACC__)

#define GANG_MAILBOX(count) word *mailbox = 0

FUNCTION void shift_gang(SHIFT_GANG_PARAMETERS)
{
    UNROLL for (int i = 0; i < count; i++) {
        raised[i] = __funnelshift_l(__shfl_up_sync(~0u, up[i], 1), up[i], 1);
        lowered[i] = __funnelshift_r(down[i], __shfl_down_sync(~0u, down[i], 1), 1);
    }
}

#else

#define GANG_MAILBOX(count) LOCAL_ARRAY word mailbox[2 * (count) * GANG_LANES]

FUNCTION void shift_gang(SHIFT_GANG_PARAMETERS)
{
    LOCAL word *rising = mailbox, *falling = mailbox + count * GANG_LANES;
    u32 lane = item_in_group(), next = (lane + 1) % GANG_LANES;
    UNROLL for (int i = 0; i < count; i++) {
        rising[i * GANG_LANES + next] = up[i];
        falling[i * GANG_LANES + lane] = down[i];
    }
    sync_group();
    UNROLL for (int i = 0; i < count; i++) {
        raised[i] = up[i] << 1 | rising[i * GANG_LANES + lane] >> 31;
        lowered[i] = down[i] >> 1 | falling[i * GANG_LANES + next] << 31;
    }
    sync_group();
}

#endif

// Each lane reads or writes four words in a row at its own address, which is a multiple of
// 16 bytes. In registers they are four `word`s, so a vector transposes them on the way.
#if VECTOR == 1

FUNCTION void load_quads(word *words, GLOBAL const uint4 *base, const u64 *index)
{
    uint4 quad = base[index[0]];
    words[0] = quad.x, words[1] = quad.y, words[2] = quad.z, words[3] = quad.w;
}

FUNCTION void store_quads(const word *words, GLOBAL uint4 *base, const u64 *index, const bool *wanted)
{
    uint4 quad;
    quad.x = words[0], quad.y = words[1], quad.z = words[2], quad.w = words[3];
    if (wanted[0])
        base[index[0]] = quad;
}

#else

#if VECTOR == 4
#define JOIN_QUADS(q) q(0)
#define SPLIT_QUADS(w) {w}
#elif VECTOR == 8
#define JOIN_QUADS(q) (word)(q(0), q(1))
#define SPLIT_QUADS(w) {w.lo, w.hi}
#else
#define JOIN_QUADS(q) (word)(q(0), q(1), q(2), q(3))
#define SPLIT_QUADS(w) {w.lo.lo, w.lo.hi, w.hi.lo, w.hi.hi}
#endif

// Transposes the 4x4 blocks that lie in the same 128 bits of four vectors.
FUNCTION void transpose_quads(word *w)
{
#define LOW(i) (uint4)(a[i].x, b[i].x, a[i].y, b[i].y)
#define HIGH(i) (uint4)(a[i].z, b[i].z, a[i].w, b[i].w)
    UNROLL for (int round = 0; round < 2; round++) {
        word before[4] = {w[0], w[1], w[2], w[3]};
        UNROLL for (int i = 0; i < 2; i++) {
            uint4 a[] = SPLIT_QUADS(before[i]), b[] = SPLIT_QUADS(before[i + 2]);
            w[2 * i] = JOIN_QUADS(LOW);
            w[2 * i + 1] = JOIN_QUADS(HIGH);
        }
    }
}

FUNCTION void load_quads(word *words, GLOBAL const uint4 *base, const u64 *index)
{
#define QUAD(block) base[index[4 * block + i]]
    UNROLL for (int i = 0; i < 4; i++)
        words[i] = JOIN_QUADS(QUAD);
    transpose_quads(words);
}

FUNCTION void store_quads(const word *words, GLOBAL uint4 *base, const u64 *index, const bool *wanted)
{
    word turned[4] = {words[0], words[1], words[2], words[3]};
    transpose_quads(turned);
    UNROLL for (int i = 0; i < 4; i++) {
        uint4 quads[] = SPLIT_QUADS(turned[i]);
        UNROLL for (int block = 0; block < VECTOR / 4; block++)
            if (wanted[4 * block + i])
                base[index[4 * block + i]] = quads[block];
    }
}

#endif
