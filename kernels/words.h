// Bit-sliced words, and logic on all their bits at once.
//
// VECTOR                       32-bit lanes in a `word`: 1 on a GPU; 4, 8 or 16 on a CPU
// TWO_INPUT_LOGIC_IS_CHEAPER   the CPU prefers two plain instructions to one with three inputs
// HIDES_AVX512                 the CPU has it, though the compiler does not say so

#if VECTOR == 1
typedef u32 word;
#define word_from_lanes(lanes) ((lanes)[0])
#define all_bits_if(condition) ((condition) ? ~0u : 0u)
#define sum_of_lanes(w) (w)
#define bits_set popcount
#else
typedef JOIN(uint, VECTOR) word;
#define word_from_lanes(lanes) JOIN(vload, VECTOR)(0, lanes)
#define all_bits_if(condition) JOIN(as_uint, VECTOR)(condition)

FUNCTION u32 sum_of_lanes(word w)
{
    u32 lanes[VECTOR], sum = 0;
    JOIN(vstore, VECTOR)(w, 0, lanes);
    UNROLL for (int v = 0; v < VECTOR; v++)
        sum += lanes[v];
    return sum;
}

// In each lane. PoCL's own popcount takes the lanes one at a time.
FUNCTION word bits_set(word w)
{
    w -= w >> 1 & 0x55555555;
    w = (w & 0x33333333) + (w >> 2 & 0x33333333);
    return (w + (w >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24;
}
#endif

#define PARITY 0x96
#define MAJORITY 0xE8
#define ALL_THREE 0x80
#define FIRST_ALONE 0x10 // a & ~b & ~c
#define FIRST_PICKS 0xCA // a ? b : c

// LOGIC3(a, b, c, table) is bit 4a + 2b + c of the constant `table`, for every bit at once.
// Compilers seldom find the three-input instruction unaided, so it is named where it exists.
#if defined(__CUDACC__)

template <int table> FUNCTION word lop3(word a, word b, word c)
{
    word result;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(table));
    return result;
}
#define LOGIC3(a, b, c, table) lop3<table>(a, b, c)

#elif VECTOR == 16 && (defined(__AVX512F__) || HIDES_AVX512)

#ifdef __AVX512F__
#define TERNARY(a, b, c, table) \
    as_uint16(__builtin_ia32_pternlogd512_mask(as_int16(a), as_int16(b), as_int16(c), table, -1))
#define KEEP_APART(w) __asm__("" : "+v"(w))
#else
// Intel's compiler has neither x86's built-ins nor assembly, but passes LLVM's own names through.
word llvm_ternary(word, word, word, int) __asm("llvm.x86.avx512.pternlog.d.512");
float16 llvm_fence(float16) __asm("llvm.arithmetic.fence.v16f32");
#define TERNARY llvm_ternary
#define KEEP_APART(w) w = as_uint16(llvm_fence(as_float16(w)))
#endif

#if TWO_INPUT_LOGIC_IS_CHEAPER

// Stops the compiler from fusing the instruction that made `w` with the one that uses it.
FUNCTION word unfused(word w)
{
    KEEP_APART(w);
    return w;
}
#define LOGIC3(a, b, c, table)                         \
    (table == PARITY        ? unfused(a ^ c) ^ b       \
     : table == FIRST_ALONE ? unfused(a & ~c) & ~b     \
                            : TERNARY(a, b, c, table))

#else
#define LOGIC3 TERNARY
#endif

#else

FUNCTION word logic1(word c, int table)
{
    return table == 0 ? (word)0 : table == 1 ? ~c : table == 2 ? c : ~(word)0;
}

FUNCTION word logic2(word b, word c, int table)
{
    return logic1(c, table & 3) ^ (b & logic1(c, (table ^ table >> 2) & 3));
}

FUNCTION word logic3(word a, word b, word c, int table)
{
    return logic2(b, c, table & 15) ^ (a & logic2(b, c, (table ^ table >> 4) & 15));
}
#define LOGIC3 logic3

#endif
