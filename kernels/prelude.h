// What differs between CUDA C++ and OpenCL C 1.2. Every kernel is compiled after this file.
//
// GROUP_SIZE   work-items in a group (threads in a block)
// VECTOR       lanes in a vector, for kernels that use them
// HIDES_X86    the device is such a CPU, though the compiler does not say so
//
// A large job is cut into several launches, so each kernel's first parameter is the index of
// the launch's first group.

#ifdef __CUDACC__

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

// Without the 1, the compiler spills registers to fit more blocks on a multiprocessor.
#define KERNEL extern "C" __global__ void __launch_bounds__(GROUP_SIZE, 1)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define CONSTANT static __device__ const
#define LOCAL
#define LOCAL_ARRAY __shared__
#define restrict __restrict__
#define group_in_launch() blockIdx.x
#define item_in_group() threadIdx.x
#define sync_group() __syncthreads()
#define popcount(x) (sizeof(x) == 8 ? __popcll(x) : __popc(x))
#define atomic_add atomicAdd
#define leading_zeros(x) ((u32)__clzll(x))
#define RARE_FUNCTION FUNCTION // a call would need a stack
#define SCALAR_LOOP KEEP_LOOP
#define ONE_AT_A_TIME // `volatile` would go past the cache

#else

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef long i64;

#if GROUP_SIZE == 1
// Without the hint, Intel's compiler takes ten times as long, trying to vectorise across one item.
#define KERNEL __kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(uint4))) void
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#endif
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define CONSTANT __constant
#define LOCAL __local
#define LOCAL_ARRAY __local
#define group_in_launch() get_group_id(0)
#define item_in_group() ((u32)get_local_id(0))
#define sync_group() barrier(CLK_LOCAL_MEM_FENCE)
#define leading_zeros(x) ((u32)clz((u64)(x)))
#define RARE_FUNCTION static __attribute__((noinline))
#define SCALAR_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#define ONE_AT_A_TIME volatile

#endif

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

#if VECTOR == 1
#define any_lane(condition) (condition)
#else
#define any_lane(condition) any(condition)
#endif

// OpenCL's own prefetch does nothing on PoCL.
#if (defined(__x86_64__) || HIDES_X86) && !defined(__CUDACC__)
#define will_need(pointer) __builtin_prefetch((const void *)(u64)(pointer))
#else
#define will_need(pointer) (void)(pointer)
#endif

#define rarely(condition) __builtin_expect(!!(condition), 0)

#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")

#define group_in_job() (first_group + group_in_launch())

// For kernels made of many small tasks. A group takes `span` consecutive ones and its items
// take turns, which gives a GPU coalesced accesses and a CPU's one-item groups a plain loop.
#define SPREAD u64 first_group, u64 span, u64 tasks
#define FOR_EACH_TASK(task)                                          \
    for (u64 task = group_in_job() * span + item_in_group(),         \
             end_of_span = min(tasks, (group_in_job() + 1) * span);  \
         task < end_of_span; task += GROUP_SIZE)
