// Random numbers as a function of a seed and a position.

#define GOLDEN_GAMMA 0x9E3779B97F4A7C15ul

// Number `index` of the SplitMix64 sequence that starts from `seed`.
FUNCTION u64 split_mix(u64 seed, u64 index)
{
    u64 z = seed + (index + 1) * GOLDEN_GAMMA;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ul;
    z = (z ^ z >> 27) * 0x94D049BB133111EBul;
    return z ^ z >> 31;
}
