// Templates and their complements, found 16 positions at a time in the bits of `nops`.

#define EVEN_BITS 0x55555555u

FUNCTION u32 lowest_bit(u32 bits)
{
    return 31 - clz(bits & -bits);
}

// The bits of the 32 addresses from `first` on.
FUNCTION u64 nops_from(Soup soup, u32 first)
{
    if (rarely((u64)first + 32 > soup.size)) {
        u64 bits = 0;
        KEEP_LOOP
        for (u32 i = 0; i < 32; i++) {
            u32 address = wrap(soup, first + i);
            bits |= (u64)(soup.nops[address / 16] >> address % 16 * 2 & 3) << 2 * i;
        }
        return bits;
    }
    GLOBAL const u32 *words = soup.nops + first / 16;
    u32 shift = first % 16 * 2;
    return ((u64)words[1] << 32 | words[0]) >> shift | (u64)words[2] << 32 << (32 - shift);
}

// The length of the run of nops that starts at `first`. The soup must hold something else too.
FUNCTION u32 template_length(Soup soup, u32 first)
{
    KEEP_LOOP
    for (u32 length = 0;; length += 16) {
        u32 bits = nops_from(soup, wrap(soup, first + length));
        u32 others = ~(bits | bits >> 1) & EVEN_BITS;
        if (others)
            return length + lowest_bit(others) / 2;
        spend(soup, 1);
    }
}

// Whether the template matches at `candidate`, given that its first 16 nops do.
FUNCTION bool rest_matches(Soup soup, u32 first, u32 length, u32 candidate)
{
    u32 i = 16;
    while (i < length &&
           (soup.code[wrap(soup, first + i)] ^ soup.code[wrap(soup, candidate + i)]) == 1)
        i++;
    spend(soup, i / 2);
    return i == length;
}

// Looks for the complement of the template that follows `ip`, and gives the address after it.
FUNCTION bool find_complement(Soup soup, u32 ip, u32 length, bool forward, bool backward,
                              u32 *found)
{
    u32 limit = soup.record->search_limit, head = min(length, 16u);
    u32 pattern = nops_from(soup, ip + 1);
    KEEP_LOOP
    for (u32 step = 0; step < limit; step += 16) {
        u32 after = ip + length + 2 + step, before = ip - length - step;
        u64 ahead = nops_from(soup, wrap(soup, after));
        u64 behind = nops_from(soup, wrap(soup, before - 15));
        // Bit 2k of one stands for after + k, and bit 30 - 2k of the other for before - k.
        u32 beyond = 2 * (16 - min(limit - step, 16u));
        u32 hits_ahead = forward ? EVEN_BITS >> beyond : 0;
        u32 hits_behind = backward ? EVEN_BITS << beyond : 0;
        KEEP_LOOP
        for (u32 i = 0; i < 2 * head; i += 2) {
            u32 opposite = i + (pattern >> i & 1);
            hits_ahead &= ahead >> opposite;
            hits_behind &= behind >> opposite;
        }
        while (hits_ahead | hits_behind) {
            u32 to_ahead = hits_ahead ? lowest_bit(hits_ahead) / 2 : 16;
            u32 to_behind = clz(hits_behind) / 2;
            bool is_ahead = to_ahead <= to_behind;
            u32 candidate = is_ahead ? after + to_ahead : before - to_behind;
            if (!rarely(length > 16) || rest_matches(soup, ip + 1, length, candidate)) {
                *found = candidate + length;
                return true;
            }
            if (is_ahead)
                hits_ahead &= hits_ahead - 1;
            else
                hits_behind ^= 1u << (30 - 2 * to_behind);
        }
        spend(soup, 2);
    }
    return false;
}
