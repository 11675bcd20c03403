// Floating-point numbers, side by side in a vector.
//
// REAL_BITS   32 or 64. With 32, nothing here needs a device that has doubles
// VECTOR      lanes in a `real`: 1 on a GPU; what fills a register on a CPU

#if REAL_BITS == 64

#ifndef __CUDACC__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define SCALAR double
#define INTEGER long
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023

#else

#define SCALAR float
#define INTEGER int
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127

#endif

// A `whole` has a signed integer for each lane of a `real`. Comparisons give one too.
#if defined(__CUDACC__) && REAL_BITS == 64

typedef long long whole;
#define bits_of(x) __double_as_longlong(x)
#define from_bits(n) __longlong_as_double(n)

#elif defined(__CUDACC__)

typedef int whole;
#define bits_of(x) __float_as_int(x)
#define from_bits(n) __int_as_float(n)

#else

// Otherwise the compiler might round two copies of one expression differently.
#pragma OPENCL FP_CONTRACT OFF

#if VECTOR == 1
#define LANES_OF(type) type
#else
#define LANES_OF(type) JOIN(type, VECTOR)
#endif
typedef LANES_OF(INTEGER) whole;
#define bits_of(x) JOIN(as_, LANES_OF(INTEGER))(x)
#define from_bits(n) JOIN(as_, LANES_OF(SCALAR))(n)

#endif

typedef SCALAR scalar;

#if VECTOR == 1
typedef scalar real;
#define to_real(n) ((real)(n))
#define load_real(from) (*(from))
#define store_real(x, to) (*(to) = (x))
#else
typedef LANES_OF(SCALAR) real;
#define to_real(n) JOIN(convert_, LANES_OF(SCALAR))(n)
#define load_real(from) JOIN(vload, VECTOR)(0, from)
#define store_real(x, to) JOIN(vstore, VECTOR)(x, 0, to)
#endif

#define FRACTION_MASK ((((whole)1) << FRACTION_BITS) - 1)
#define UNLIMITED from_bits(((whole)(2 * EXPONENT_BIAS + 1)) << FRACTION_BITS)
#define LN2 ((scalar)6243314768165359L / (scalar)9007199254740992L)

FUNCTION whole biased_exponent(real x)
{
    return (bits_of(x) >> FRACTION_BITS) & (2 * EXPONENT_BIAS + 1);
}

// The digits of |x|, from 1 to 2, times 2^exponent.
FUNCTION real with_exponent(real x, int exponent)
{
    return from_bits((bits_of(x) & FRACTION_MASK) |
                     ((whole)(EXPONENT_BIAS + exponent)) << FRACTION_BITS);
}
