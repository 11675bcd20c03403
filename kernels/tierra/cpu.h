// The 32 instructions.
//
// `execute` is compiled twice. Its careful copy can do anything. Its quick copy runs only where
// no flaw is due, so that it merely counts the opportunities and its registers are constants,
// and it leaves allocation and division to the careful one. Either may leave `ip` just past the end.

enum { AX, BX, CX, DX };

#define MOST_OPPORTUNITIES 5 // of any instruction in the quick copy
#define NEITHER_FLAG 1       // a result that sets neither S nor Z
#define FAILED ((u64)1 << 32)
#define ONE_INSTRUCTION 0x10000

RARE_FUNCTION u32 flaws_in(Soup soup, u32 count)
{
    u32 flaws = 0;
    SCALAR_LOOP
    for (u32 i = 0; i < count; i++)
        flaws |= (flaw(soup) & 3) << 2 * i;
    return flaws;
}

// The parts of the running cell that stay in registers.
typedef struct {
    u32 ax, bx, cx, dx, ip;
    u64 flags; // the last result, and FAILED
    int fuel;  // instructions left in the high half, and opportunities counted in the low half
    Span watched; // addresses whose execution has been recorded
} Cpu;

FUNCTION Cpu load_cpu(GLOBAL const Cell *cell)
{
    GLOBAL const u32 *r = cell->registers;
    Cpu cpu = {r[AX], r[BX], r[CX], r[DX], cell->ip, (u64)cell->failed << 32 | cell->result, 0, {0, 0}};
    return cpu;
}

FUNCTION void store_cpu(Soup soup, GLOBAL Cell *cell, const Cpu *cpu)
{
    // Were they stored together, a CPU's compiler would keep the four in one vector throughout.
    GLOBAL ONE_AT_A_TIME u32 *r = cell->registers;
    r[AX] = cpu->ax, r[BX] = cpu->bx, r[CX] = cpu->cx, r[DX] = cpu->dx;
    cell->ip = wrap(soup, cpu->ip);
    cell->result = cpu->flags;
    cell->failed = cpu->flags >> 32;
}

// Uses up `count` opportunities, and packs their flaws for FLAW.
FUNCTION u32 draw_flaws(Soup soup, Cpu *cpu, bool careful, u32 count)
{
    if (careful)
        return flaws_in(soup, count);
    cpu->fuel += count;
    return 0;
}

FUNCTION void fail(Soup soup, GLOBAL Cell *cell, Cpu *cpu)
{
    cpu->flags |= FAILED;
    count_error(soup, cell);
}

FUNCTION u32 read_register(GLOBAL const Cell *cell, const Cpu *cpu, int named)
{
    u32 r = (named + 6) % 6;
    return r == AX ? cpu->ax : r == BX ? cpu->bx : r == CX ? cpu->cx : r == DX ? cpu->dx
                                                                       : cell->registers[r];
}

FUNCTION void write_register(GLOBAL Cell *cell, Cpu *cpu, int named, u32 value)
{
    u32 r = (named + 6) % 6;
    cpu->ax = r == AX ? value : cpu->ax;
    cpu->bx = r == BX ? value : cpu->bx;
    cpu->cx = r == CX ? value : cpu->cx;
    cpu->dx = r == DX ? value : cpu->dx;
    if (r > DX)
        cell->registers[r] = value;
}

FUNCTION void push(GLOBAL Cell *cell, u32 value)
{
    cell->sp = cell->sp == 9 ? 0 : cell->sp + 1;
    cell->stack[cell->sp] = value;
}

FUNCTION u32 pop(GLOBAL Cell *cell)
{
    u32 value = cell->stack[cell->sp];
    cell->sp = cell->sp == 0 ? 9 : cell->sp - 1;
    return value;
}

// A write to a living cell may change its genotype, which is for the careful copy to see to.
FUNCTION bool may_alter_a_cell(Soup soup, GLOBAL const Cell *cell, u32 to)
{
    return rarely(to - cell->daughter_start >= cell->daughter_size) && has_bank(soup) &&
           (to - cell->start < cell->size || !soup.rules->protect_others);
}

RARE_FUNCTION void note_write(Soup soup, u32 address, bool is_cosmic)
{
    u32 owner = owner_of(soup, address);
    if (!owner)
        return;
    if (is_cosmic || owner != soup.record->current)
        disturb(soup, owner);
    reclassify(soup, owner, address);
}

FUNCTION bool copy_instruction(Soup soup, GLOBAL Cell *cell, u32 ip, bool careful, u32 to, u32 from)
{
    GLOBAL const Rules *rules = soup.rules;
    u32 offset = to - cell->daughter_start;
    bool to_daughter = offset < cell->daughter_size;
    u32 forbidden = rules->protect_mine;
    if (!to_daughter && to - cell->start >= cell->size)
        forbidden = owner_of(soup, to) ? rules->protect_others : rules->protect_free;
    if (forbidden || to == from)
        return false;
    watch_copy(soup, cell, ip, to, from);
    write_code(soup, to, soup.code[from]);
    if (rarely(tick(soup, &soup.record->copy_errors, 1))) {
        mutate(soup, to);
        disturb(soup, soup.record->current);
    }
    if (careful && !to_daughter && has_bank(soup))
        note_write(soup, to, false);
    if (to_daughter) {
        cell->lowest_written = cell->moved++ ? min(cell->lowest_written, offset) : offset;
        cell->highest_written = max(cell->highest_written, offset);
    }
    return true;
}

#define DRAW(count) flaws = draw_flaws(soup, cpu, careful, count)
#define FLAW(i) ((int)(flaws << (30 - 2 * (i))) >> 30)
#define READ(r, i) read_register(cell, cpu, r + FLAW(i))
#define WRITE(r, i, value) write_register(cell, cpu, r + FLAW(i), value)
#define COMPUTE(r, value) WRITE(r, 0, cpu->flags = (u32)(value))
#define DO(effect) effect, cpu->flags = NEITHER_FLAG

// Jumps, calls and adr. A long template is slow to match, so it ends a burst.
FUNCTION bool follow_template(Soup soup, GLOBAL Cell *cell, Cpu *cpu, bool careful, u32 kind)
{
    u32 flaws, ip = cpu->ip;
    u64 pattern = nops_from(soup, ip + 1);
    u32 length = template_length(soup, ip + 1, pattern);
    if (!careful && rarely(length > 32))
        return false;
    bool jumps = kind <= JMPB, calls = kind == CALL, locates = kind >= ADRO;
    DRAW(jumps ? 2 : calls ? 0 : length ? 4 : 1);
    u32 operands = flaws, found;

    if (rarely(length == 0)) { // the flags stay as they were
        cpu->ip = wrap(soup, jumps ? READ(BX, 0) + FLAW(1) : ip + 1);
        if (cpu->flags & FAILED) {
            count_error(soup, cell);
        } else if (calls) {
            DRAW(1);
            push(cell, cpu->ip + FLAW(0));
        }
        return true;
    }
    // As in Tierra 6.02, the step past a template is a signed byte.
    u32 past = ip + (signed char)(length + 1);
    if (rarely(length < soup.rules->least_template ||
               !find_complement(soup, ip, length, pattern, kind != JMPB && kind != ADRB,
                                kind != ADRF, &found))) {
        cpu->ip = wrap(soup, past);
        fail(soup, cell, cpu);
        return true;
    }
    watch_search(soup, cell, ip, found);
    if (jumps && !careful)
        remember_jump(soup, &cell->jump, ip, kind, length, found);
    cpu->flags = NEITHER_FLAG;
    DRAW(calls ? 2 : 1);
    cpu->ip = wrap(soup, found + FLAW(0));
    if (calls)
        push(cell, wrap(soup, ip + 1 + length) + FLAW(1));
    if (locates) {
        flaws = operands;
        WRITE(CX, 1, length);
        WRITE(AX, 0, cpu->ip);
        cpu->ip = wrap(soup, past);
    }
    return true;
}

// False if the instruction is left to the careful copy.
FUNCTION bool execute(Soup soup, GLOBAL Cell *cell, Cpu *cpu, bool careful)
{
    u32 flaws, instruction = soup.code[cpu->ip];
    if (WATCH && cpu->ip - cpu->watched.start >= cpu->watched.length && cpu->ip < soup.size)
        cpu->watched = watch(soup, cell, EXECUTED, cpu->ip);
    switch (instruction) {
    case NOP0:
    case NOP1: // a whole run at once, fuel allowing
        cpu->flags = NEITHER_FLAG;
        SCALAR_LOOP
        while (soup.code[++cpu->ip] <= NOP1 && cpu->fuel >= ONE_INSTRUCTION &&
               (!WATCH || cpu->ip - cpu->watched.start < cpu->watched.length))
            cpu->fuel -= ONE_INSTRUCTION;
        return true;
    case NOT0: DRAW(2); COMPUTE(CX, READ(CX, 0) ^ (1 + FLAW(1))); break;
    case SHL: DRAW(2); COMPUTE(CX, READ(CX, 0) << (1 + FLAW(1))); break;
    case ZERO: DRAW(4); COMPUTE(CX, FLAW(3)); break;
    case IFZ: DRAW(4); DO(cpu->ip += READ(CX, 0) + FLAW(2) != 0); break;
    case SUB_CAB: DRAW(4); COMPUTE(CX, READ(AX, 1) - READ(BX, 2) + FLAW(3)); break;
    case SUB_AAC: DRAW(4); COMPUTE(AX, READ(AX, 1) - READ(CX, 2) + FLAW(3)); break;
    case INC_A: DRAW(3); COMPUTE(AX, READ(AX, 1) + 1 + FLAW(2)); break;
    case INC_B: DRAW(3); COMPUTE(BX, READ(BX, 1) + 1 + FLAW(2)); break;
    case INC_C: DRAW(3); COMPUTE(CX, READ(CX, 1) + 1 + FLAW(2)); break;
    case DEC_C: DRAW(3); COMPUTE(CX, READ(CX, 1) - 1 + FLAW(2)); break;
    case MOV_DC: DRAW(4); COMPUTE(DX, READ(CX, 1) + FLAW(2) + FLAW(3)); break;
    case MOV_BA: DRAW(4); COMPUTE(BX, READ(AX, 1) + FLAW(2) + FLAW(3)); break;
    case PUSH_A: DRAW(3); DO(push(cell, READ(AX, 0) + FLAW(1) + FLAW(2))); break;
    case PUSH_B: DRAW(3); DO(push(cell, READ(BX, 0) + FLAW(1) + FLAW(2))); break;
    case PUSH_C: DRAW(3); DO(push(cell, READ(CX, 0) + FLAW(1) + FLAW(2))); break;
    case PUSH_D: DRAW(3); DO(push(cell, READ(DX, 0) + FLAW(1) + FLAW(2))); break;
    case POP_A: DRAW(2); COMPUTE(AX, pop(cell) + FLAW(1)); break;
    case POP_B: DRAW(2); COMPUTE(BX, pop(cell) + FLAW(1)); break;
    case POP_C: DRAW(2); COMPUTE(CX, pop(cell) + FLAW(1)); break;
    case POP_D: DRAW(2); COMPUTE(DX, pop(cell) + FLAW(1)); break;
    case RET:
        DRAW(2);
        cpu->flags = cpu->ip = wrap(soup, pop(cell) + FLAW(1));
        return true;
    case MOVII:
        if (GENEBANK && !careful && may_alter_a_cell(soup, cell, wrap(soup, cpu->ax)))
            return false;
        DRAW(5);
        cpu->flags = NEITHER_FLAG;
        if (!copy_instruction(soup, cell, cpu->ip, careful, wrap(soup, READ(AX, 0) + FLAW(3)),
                              wrap(soup, READ(BX, 1) + FLAW(4))))
            fail(soup, cell, cpu);
        break;
    case MAL:
        if (!careful && may_request(soup, cell, cpu->cx))
            return false;
        DRAW(4);
        if (careful && may_request(soup, cell, READ(CX, 1)) &&
            allocate(soup, cell, READ(CX, 1), READ(AX, 3)))
            DO(WRITE(AX, 0, cell->daughter_start));
        else
            fail(soup, cell, cpu);
        break;
    case DIVIDE:
        if (!careful && daughter_is_filled(soup, cell))
            return false;
        DRAW(4);
        if (careful && daughter_is_filled(soup, cell) && divide(soup, cell))
            cpu->flags = NEITHER_FLAG;
        else
            fail(soup, cell, cpu);
        break;
    case JMPO:
    case JMPB:
        if (!careful && jump_is_known(soup, &cell->jump, cpu->ip, instruction)) {
            watch_search(soup, cell, cpu->ip, cell->jump.target);
            DRAW(3);
            DO(cpu->ip = cell->jump.target);
            return true;
        }
        // falls through
    case CALL:
    case ADRO:
    case ADRB:
    case ADRF: return follow_template(soup, cell, cpu, careful, instruction);
    case PAST_THE_END: return false;
    default: __builtin_unreachable();
    }
    cpu->ip++;
    return true;
}

RARE_FUNCTION void execute_carefully(Soup soup)
{
    GLOBAL Cell *cell = soup.cells + soup.record->current;
    Cpu cpu = load_cpu(cell);
    execute(soup, cell, &cpu, true);
    store_cpu(soup, cell, &cpu);
    cell->age++;
    soup.record->clock++;
}

// Fetches the next cell and, where the soup outgrows a core's cache, its code and the cell after.
FUNCTION void look_ahead(Soup soup, GLOBAL const Cell *cell)
{
    GLOBAL const Cell *next = soup.cells + cell->next;
    if (rarely(soup.size > 1 << 18)) {
        will_need(soup.code + next->ip), will_need(soup.nops + next->ip / 16);
        will_need(soup.code + next->registers[AX]), will_need(soup.nops + next->registers[AX] / 16);
        next = soup.cells + next->next;
    }
    will_need(next), will_need(&next->next), will_need(&next->jump.key);
}

// Runs the current cell for `most` instructions, or until one needs care. Gives how many.
FUNCTION u32 run_quickly(Soup soup, u32 most)
{
    GLOBAL Record *record = soup.record;
    GLOBAL Cell *cell = soup.cells + record->current;
    look_ahead(soup, cell);
    u32 quick = min(most, (ticks_left(&record->flaws) - 1) / MOST_OPPORTUNITIES);
    Cpu cpu = load_cpu(cell);
    cpu.fuel = quick * ONE_INSTRUCTION;
    SCALAR_LOOP
    while ((cpu.fuel -= ONE_INSTRUCTION) >= 0 && execute(soup, cell, &cpu, false)) {}
    store_cpu(soup, cell, &cpu);

    u32 done = quick - (cpu.fuel >> 16) - 1;
    tick(soup, &record->flaws, cpu.fuel & (ONE_INSTRUCTION - 1));
    cell->age += done;
    record->clock += done;
    return done;
}
