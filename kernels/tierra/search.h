// Templates and their complements, found about 30 positions at a time in the bits of `nops`.

#define EVEN_BITS 0x5555555555555555ul
#define LONGEST_HEAD 16 // so many of a template's nops are matched in parallel

RARE_FUNCTION u64 nops_round_the_end(GLOBAL const u32 *nops, u32 size, int first)
{
    u64 bits = 0;
    u32 address = modulo(first, size);
    SCALAR_LOOP
    for (u32 i = 0; i < 32; i++) {
        bits |= (u64)(nops[address / 16] >> address % 16 * 2 & 3) << 2 * i;
        address = address + 1 == size ? 0 : address + 1;
    }
    return bits;
}

// The bits of the 32 addresses from `first` on, which need not be wrapped.
FUNCTION u64 nops_from(Soup soup, u32 first)
{
    if (rarely((u64)first + 32 > soup.size))
        return nops_round_the_end(soup.nops, soup.size, first);
    GLOBAL const u32 *words = soup.nops + first / 16;
    u32 shift = first % 16 * 2;
    return ((u64)words[1] << 32 | words[0]) >> shift | (u64)words[2] << 33 << (31 - shift);
}

// The length of the run of nops from `first`, whose bits are given. It must end somewhere.
FUNCTION u32 template_length(Soup soup, u32 first, u64 bits)
{
    u32 length = 0;
    SCALAR_LOOP
    while (rarely(!(~(bits | bits >> 1) & EVEN_BITS))) {
        length += 32;
        bits = nops_from(soup, wrap(soup, first + length));
        spend(soup, 1);
    }
    return length + lowest_bit(~(bits | bits >> 1) & EVEN_BITS) / 2;
}

// Whether the template matches at `candidate`, given that its head does.
FUNCTION bool rest_matches(Soup soup, u32 first, u32 length, u32 candidate)
{
    u32 i = LONGEST_HEAD;
    SCALAR_LOOP
    while (i < length &&
           (soup.code[wrap(soup, first + i)] ^ soup.code[wrap(soup, candidate + i)]) == 1)
        i++;
    spend(soup, i / 2);
    return i == length;
}

// Looks for the complement of the template that follows `ip`, whose bits are `pattern`.
// Gives the address after it, unwrapped.
FUNCTION bool find_complement(Soup soup, u32 ip, u32 length, u64 pattern, bool forward,
                              bool backward, u32 *found)
{
    u32 limit = soup.record->search_limit, head = min(length, (u32)LONGEST_HEAD);
    u32 last = 32 - head; // of the candidates that one window holds
    u32 step = 0;
    SCALAR_LOOP
    do {
        // Bit 2k of `hits_ahead` is after + k. Bit 2 (last - k) of `hits_behind` is before - k.
        u32 after = ip + length + 2 + step, before = ip - length - step;
        u64 ahead = forward ? nops_from(soup, after) : 0, hits_ahead = EVEN_BITS;
        u64 behind = backward ? nops_from(soup, before - last) : 0, hits_behind = EVEN_BITS;
        u32 i = 0;
        SCALAR_LOOP
        do {
            u32 opposite = i + ((u32)pattern >> i & 1);
            hits_ahead &= ahead >> opposite;
            hits_behind &= behind >> opposite;
        } while ((i += 2) < 2 * head);
        hits_behind <<= 2 * head - 1;

        while (hits_ahead | hits_behind) {
            u32 to_ahead = lowest_bit(hits_ahead) / 2, to_behind = leading_zeros(hits_behind) / 2;
            bool is_ahead = to_ahead <= to_behind;
            u32 candidate = is_ahead ? after + to_ahead : before - to_behind;
            if (rarely(step + min(to_ahead, to_behind) >= limit))
                return false;
            if (!rarely(length > head) || rest_matches(soup, ip + 1, length, candidate)) {
                *found = candidate + length;
                return true;
            }
            if (is_ahead)
                hits_ahead &= hits_ahead - 1;
            else
                hits_behind ^= (u64)1 << (63 - 2 * to_behind);
        }
        spend(soup, 2);
    } while ((step += last + 1) < limit);
    return false;
}
