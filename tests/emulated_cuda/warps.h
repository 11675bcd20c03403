// CUDA's threads on one host core. Each thread of a block is a fibre, which runs until it needs
// the others: at a shuffle, those of its warp; at a barrier, all.
//
// A warp runs all the way to its next barrier before the next warp starts, so a kernel that relies
// on warps keeping pace gets a wrong result.

#include <setjmp.h>
#include <ucontext.h>

#include <utility>

static struct {
    unsigned x;
} blockIdx, threadIdx;

namespace emulation {

constexpr unsigned WARP = 32, STACK_BYTES = 1 << 17;

enum class Stop { at_barrier, at_shuffle, finished };

struct Thread {
    jmp_buf place;
    Stop stop;
    int line;
    unsigned offered, received, source_lane;
};

static Thread threads[GROUP_SIZE];
static unsigned fibres;
static jmp_buf scheduler;
static void (*kernel)();

static void pause(Stop stop, int line)
{
    Thread &self = threads[threadIdx.x];
    self.stop = stop, self.line = line;
    if (!_setjmp(self.place))
        _longjmp(scheduler, 1);
}

static void resume(unsigned thread)
{
    threadIdx.x = thread;
    if (!_setjmp(scheduler))
        _longjmp(threads[thread].place, 1);
}

static void serve()
{
    for (;;) {
        pause(Stop::finished, 0);
        kernel();
    }
}

// A context gives a fibre its stack. Later switches are jumps, which need no system call.
static void start_fibre(unsigned thread)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = new char[STACK_BYTES], .ss_size = STACK_BYTES};
    makecontext(&context, serve, 0);
    threadIdx.x = thread;
    if (!_setjmp(scheduler))
        setcontext(&context);
}

// A lane whose source is outside the warp gets its own value back.
template <unsigned mask> unsigned shuffle(unsigned value, int distance, int line)
{
    static_assert(mask == ~0u, "only shuffles of a whole warp are emulated");
    Thread &self = threads[threadIdx.x];
    unsigned lane = threadIdx.x % WARP;
    self.offered = value, self.source_lane = lane + distance < WARP ? lane + distance : lane;
    pause(Stop::at_shuffle, line);
    return self.received;
}

static bool together(unsigned first, unsigned count)
{
    for (unsigned t = first; t < first + count; t++)
        if (threads[t].stop != threads[first].stop || threads[t].line != threads[first].line)
            return false;
    return true;
}

static bool run_warp(unsigned first)
{
    Thread *lanes = threads + first;
    for (;;) {
        for (unsigned lane = 0; lane < WARP; lane++)
            resume(first + lane);
        if (!together(first, WARP))
            return false;
        if (lanes->stop != Stop::at_shuffle)
            return true;
        for (unsigned lane = 0; lane < WARP; lane++)
            lanes[lane].received = lanes[lanes[lane].source_lane].offered;
    }
}

static const char *run_block()
{
    do {
        for (unsigned first = 0; first < GROUP_SIZE; first += WARP)
            if (!run_warp(first))
                return "the lanes of a warp did not all reach a shuffle or a barrier";
        if (!together(0, GROUP_SIZE))
            return "the warps of a block did not all reach a barrier";
    } while (threads->stop != Stop::finished);
    return nullptr;
}

// Gives what went wrong, if anything did.
template <class... Parameters>
const char *launch(void (*function)(Parameters...), unsigned blocks, unsigned block_size,
                   const unsigned long long *arguments, unsigned count)
{
    static_assert(GROUP_SIZE % WARP == 0, "only whole warps are emulated");
    static_assert(((sizeof(Parameters) == sizeof *arguments) && ...), "a parameter is not 64 bits");
    if (count != sizeof...(Parameters) || block_size != GROUP_SIZE)
        return "the launch does not fit the kernel";
    while (fibres < GROUP_SIZE)
        start_fibre(fibres++);

    static decltype(function) called;
    static decltype(arguments) given;
    called = function, given = arguments;
    kernel = [] {
        []<size_t... i>(std::index_sequence<i...>) {
            called((Parameters)given[i]...);
        }(std::index_sequence_for<Parameters...>());
    };
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        if (const char *fault = run_block())
            return fibres = 0, fault; // they are stuck in the kernel
    return nullptr;
}

} // namespace emulation

#define __syncthreads() emulation::pause(emulation::Stop::at_barrier, __LINE__)
#define __shfl_up_sync(mask, value, by) emulation::shuffle<mask>(value, -(by), __LINE__)
#define __shfl_down_sync(mask, value, by) emulation::shuffle<mask>(value, by, __LINE__)
