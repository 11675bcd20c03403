// Templates and their complements, found about 30 positions at a time in the bits of `nops`.

#define EVEN_BITS 0x5555555555555555ul
#define HEAD 4             // of a template's nops are matched in parallel
#define STRIDE (33 - HEAD) // candidates that a window of 32 addresses holds

FUNCTION u64 nops_within(GLOBAL const u32 *nops, u32 first)
{
    GLOBAL const u32 *words = nops + first / 16;
    u32 shift = first % 16 * 2;
    return ((u64)words[1] << 32 | words[0]) >> shift | (u64)words[2] << 33 << (31 - shift);
}

RARE_FUNCTION u64 nops_round_the_end(GLOBAL const u32 *nops, u32 size, int first)
{
    u32 address = modulo(first, size);
    u64 bits = nops_within(nops, address);
    SCALAR_LOOP
    for (u32 filled = size - address; filled < 32; filled += size)
        bits |= nops_within(nops, 0) << 2 * filled;
    return bits;
}

// The bits of the 32 addresses from `first` on, which need not be wrapped.
FUNCTION u64 nops_from(Soup soup, u32 first)
{
    return rarely((u64)first + 32 > soup.size) ? nops_round_the_end(soup.nops, soup.size, first)
                                               : nops_within(soup.nops, first);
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

// Whether the template from `first` matches at `candidate`. Opposite nops differ in both bits.
RARE_FUNCTION bool matches(Soup soup, u32 first, u32 length, u32 candidate)
{
    SCALAR_LOOP
    for (u32 done = 0; done < length; done += 32) {
        u64 same = ~(nops_from(soup, first + done) ^ nops_from(soup, candidate + done));
        spend(soup, 1);
        if (same << 2 * (32 - min(length - done, 32u)))
            return false;
    }
    return true;
}

// Bit 2k says whether the template's head matches at position k of the window.
FUNCTION u64 head_matches(u64 window, const u32 *shifts)
{
    u64 hits = EVEN_BITS >> 2 * (HEAD - 1);
    UNROLL
    for (u32 i = 0; i < HEAD; i++)
        hits &= window >> shifts[i];
    return hits;
}

// Looks for the complement of the template that follows `ip`, whose first bits are `pattern`.
// Gives the address after it, unwrapped.
FUNCTION bool find_complement(Soup soup, u32 ip, u32 length, u32 pattern, bool forward,
                              bool backward, u32 *found)
{
    // Where the opposite of each nop lies, from a candidate. A short template repeats its first.
    u32 shifts[HEAD];
    UNROLL
    for (u32 i = 0; i < HEAD; i++)
        shifts[i] = i < length ? 2 * i + (pattern >> 2 * i & 1) : pattern & 1;

    u32 limit = soup.record->search_limit, step = 0;
    SCALAR_LOOP
    do {
        // Bit 2k of `ahead` stands for after + k, and bit 63 - 2k of `behind` for before - k.
        u32 after = ip + length + 2 + step, before = ip - length - step;
        u64 ahead = forward ? head_matches(nops_from(soup, after), shifts) : 0;
        u64 behind = backward ? head_matches(nops_from(soup, before - (STRIDE - 1)), shifts) : 0;
        behind <<= 2 * HEAD - 1;
        while (ahead | behind) {
            u32 to_ahead = lowest_bit(ahead) / 2, to_behind = leading_zeros(behind) / 2;
            bool is_ahead = to_ahead <= to_behind;
            u32 candidate = is_ahead ? after + to_ahead : before - to_behind;
            if (rarely(step + min(to_ahead, to_behind) >= limit))
                return false;
            if (!rarely(length > HEAD) || matches(soup, ip + 1, length, candidate)) {
                *found = candidate + length;
                return true;
            }
            if (is_ahead)
                ahead &= ahead - 1;
            else
                behind ^= (u64)1 << (63 - 2 * to_behind);
        }
        spend(soup, 2);
    } while ((step += STRIDE) < limit);
    return false;
}

// Most searches are one short jump that a copy loop makes again and again. A cell keeps the last
// such with the nop bits that decided it, so it can tell at once whether the answer still holds.

#define SURROUNDINGS_START(ip) (((ip) - 24) / 16 * 16) // of 64 addresses
#define MOST_STEPS_KEPT 40

FUNCTION u32 jump_key(u32 ip, u32 instruction)
{
    return 32 * ip + instruction;
}

FUNCTION bool jump_is_known(Soup soup, GLOBAL const Jump *jump, u32 ip, u32 instruction)
{
    if (jump->key != jump_key(ip, instruction) || soup.record->search_limit < MOST_STEPS_KEPT)
        return false;
    GLOBAL const u32 *now = soup.nops + SURROUNDINGS_START(ip) / 16;
    return !((jump->surroundings[0] ^ ((u64)now[1] << 32 | now[0])) |
             (jump->surroundings[1] ^ ((u64)now[3] << 32 | now[2])));
}

FUNCTION void remember_jump(Soup soup, GLOBAL Jump *jump, u32 ip, u32 instruction, u32 length,
                            u32 found)
{
    // The search read `reach` addresses before the instruction, and as many past the template.
    u32 reach = (int)(found - ip) > 0 ? found - ip - length - 2 : ip + length - found;
    u32 start = SURROUNDINGS_START(ip), ahead = instruction == JMPB ? 0 : reach;
    if (ip < 24 || start + 64 > soup.size || reach > ip - start ||
        ip + length + 2 + ahead > start + 64)
        return;
    GLOBAL const u32 *now = soup.nops + start / 16;
    jump->key = jump_key(ip, instruction);
    jump->target = found;
    jump->surroundings[0] = (u64)now[1] << 32 | now[0];
    jump->surroundings[1] = (u64)now[3] << 32 | now[2];
}
