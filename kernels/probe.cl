// Proves that a device can build and run a kernel.
// Layout: a row of numbers. Work: one multiplication a task. Limit: the launch itself.

KERNEL square(SPREAD, GLOBAL u64 *numbers)
{
    FOR_EACH_TASK(i) numbers[i] *= numbers[i];
}
