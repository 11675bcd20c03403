// Finding the parts of a soup, and its random numbers.

#define NONE 0u
#define MILLION 1000000u
#define NO_LIMIT 0x7FFFFFFFu

enum {
    INSTRUCTIONS, // NOP0, NOP1 and so on, from gpuca/tierra/genomes/instructions.py
    PAST_THE_END // stands in the two bytes that follow the soup
};

typedef struct {
    GLOBAL Record *record;
    GLOBAL const Rules *rules;
    GLOBAL const u64 *tables;
    GLOBAL u32 *nops;
    GLOBAL u8 *code;
    GLOBAL u32 *owners;
    GLOBAL Cell *cells;
    GLOBAL Hole *holes;
    GLOBAL u32 *queue, *scratch;
    u32 size;
} Soup;

FUNCTION u32 padded(u32 bytes)
{
    return (bytes + 63) & ~63u;
}

FUNCTION Soup open_soup(GLOBAL Record *record, GLOBAL u8 *arena, GLOBAL const u64 *tables)
{
    Soup soup;
    u32 size = record->rules.soup_size, capacity = record->capacity;
    soup.record = record;
    soup.rules = &record->rules;
    soup.tables = tables;
    soup.size = size;
    soup.nops = (GLOBAL u32 *)(arena + record->body);
    soup.code = (GLOBAL u8 *)soup.nops + padded(4 * (size / 16 + 3));
    soup.owners = (GLOBAL u32 *)(soup.code + padded(size + 2));
    u32 grains = (size >> record->rules.grain_bits) + 2;
    soup.cells = (GLOBAL Cell *)((GLOBAL u8 *)soup.owners + padded(4 * grains));
    soup.holes = (GLOBAL Hole *)(soup.cells + capacity + 1);
    soup.queue = (GLOBAL u32 *)(soup.holes + 2 * (capacity + 1));
    soup.scratch = soup.queue + 2 * capacity;
    return soup;
}

FUNCTION bool has_bank(Soup soup)
{
    return GENEBANK && soup.record->bank.room[0];
}

FUNCTION GLOBAL Member *members_of(Soup soup)
{
    return (GLOBAL Member *)(soup.scratch + 2 * soup.record->capacity);
}

FUNCTION void disturb(Soup soup, u32 id)
{
    if (has_bank(soup))
        members_of(soup)[id].is_disturbed = 1, members_of(soup)[id].watched = 0;
}

// 64 if there is none.
FUNCTION u32 lowest_bit(u64 bits)
{
    return popcount(~bits & (bits - 1));
}

FUNCTION u32 modulo(int value, u32 divisor)
{
    int rest = value % (int)divisor;
    return rest < 0 ? rest + divisor : rest;
}

FUNCTION u32 wrap(Soup soup, u32 address)
{
    return rarely(address >= soup.size) ? modulo(address, soup.size) : address;
}

// A fractional parameter times a count, rounded to a float as Tierra does, and truncated.
FUNCTION u32 scaled(real factor, u32 count)
{
    return min((u64)(factor * to_real(count)), (u64)NO_LIMIT);
}

// A flaw may add one to what a cell may ask for.
FUNCTION u32 largest_daughter(Soup soup, u32 size)
{
    return min(scaled(soup.rules->most_growth, size), soup.size) + 1;
}

// Charges a long operation to the launch, in about the instructions that take as long.
FUNCTION void spend(Soup soup, u32 effort)
{
    soup.record->effort_spent = soup.record->effort_spent + effort;
}

// From 0 to bound - 1; or 0, if the bound is.
FUNCTION u32 random_below(Soup soup, u32 bound)
{
    return (split_mix(soup.record->random_seed, soup.record->draws++) >> 32) * bound >> 32;
}

FUNCTION bool one_in(Soup soup, u32 rate)
{
    return rate && random_below(soup, rate) == 0;
}

// The ticks up to and including the one that fires.
FUNCTION u32 ticks_left(GLOBAL const Counter *counter)
{
    return !counter->rate ? NO_LIMIT : counter->rate - min(counter->count, counter->rate - 1);
}

// Only the last of the ticks may fire.
FUNCTION bool tick(Soup soup, GLOBAL Counter *counter, u32 ticks)
{
    if (!counter->rate || !ticks)
        return false;
    counter->count += ticks;
    if (rarely(counter->count >= counter->rate)) {
        counter->count = random_below(soup, counter->rate);
        counter->fired++;
        return true;
    }
    return false;
}

// Uses up a flaw opportunity. Gives 0, or rarely 1 or -1.
FUNCTION int flaw(Soup soup)
{
    if (!tick(soup, &soup.record->flaws, 1))
        return 0;
    disturb(soup, soup.record->current);
    return 2 * (int)random_below(soup, 2) - 1;
}

FUNCTION void write_code(Soup soup, u32 address, u32 instruction)
{
    GLOBAL u32 *word = soup.nops + address / 16;
    u32 shift = address % 16 * 2, kind = instruction < 2 ? instruction + 1 : 0;
    *word = (*word & ~(3u << shift)) | kind << shift;
    soup.code[address] = instruction;
}

FUNCTION u32 random_instruction(Soup soup)
{
    return soup.rules->instruction_of[random_below(soup, 32)];
}

RARE_FUNCTION void mutate(Soup soup, u32 address)
{
    GLOBAL const Rules *rules = soup.rules;
    u32 opcode = rules->opcode_of[soup.code[address]];
    bool flips = random_below(soup, 1 << 24) < rules->bit_flip_share;
    write_code(soup, address,
               flips ? rules->instruction_of[opcode ^ 1 << random_below(soup, 5)]
                     : random_instruction(soup));
}
