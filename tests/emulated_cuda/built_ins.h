// What NVRTC declares for every kernel, as far as gpuca's use it.

#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static // one block runs at a time

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

template <class A, class B> auto min(A a, B b) { return a < b ? a : b; }
template <class A, class B> auto max(A a, B b) { return a > b ? a : b; }

#define IN_BOTH_PRECISIONS(name)                                                            \
    template <class... More> float name(float x, More... y) { return __builtin_##name##f(x, y...); } \
    template <class... More> double name(double x, More... y) { return __builtin_##name(x, y...); }
IN_BOTH_PRECISIONS(fma)
IN_BOTH_PRECISIONS(fabs)
IN_BOTH_PRECISIONS(fmax)
IN_BOTH_PRECISIONS(log)
IN_BOTH_PRECISIONS(log2)
IN_BOTH_PRECISIONS(exp2)

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __int_as_float(int n) { return __builtin_bit_cast(float, n); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long n) { return __builtin_bit_cast(double, n); }

inline int __popc(unsigned n) { return __builtin_popcount(n); }
inline int __popcll(unsigned long long n) { return __builtin_popcountll(n); }
inline int __clzll(long long n) { return n ? __builtin_clzll(n) : 64; }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by)
{
    return by % 32 ? high << by % 32 | low >> (32 - by % 32) : high;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by)
{
    return by % 32 ? low >> by % 32 | high << (32 - by % 32) : low;
}

inline unsigned atomicAdd(unsigned *total, unsigned more)
{
    unsigned before = *total;
    *total += more;
    return before;
}

// PTX's instruction, which the compiler module puts in place of the assembly that names it.
__attribute__((always_inline)) inline void lop3_b32(unsigned &result, unsigned a, unsigned b,
                                                    unsigned c, int table)
{
#define CASE(n) (table >> n & 1 ? (n & 4 ? a : ~a) & (n & 2 ? b : ~b) & (n & 1 ? c : ~c) : 0)
    result = CASE(0) | CASE(1) | CASE(2) | CASE(3) | CASE(4) | CASE(5) | CASE(6) | CASE(7);
#undef CASE
}
