"""The 32 instructions.

The common ones are written out in one loop, because calls are what Python is slowest at.
"""

from collections.abc import Sequence

from gpuca.tierra.genomes.instructions import SET_0
from gpuca.tierra.machine.birth import divide
from gpuca.tierra.machine.cells import owner_of
from gpuca.tierra.machine.genebank import reclassify
from gpuca.tierra.machine.queue import count_error
from gpuca.tierra.machine.reaper import allocate, may_request
from gpuca.tierra.machine.search import find_complement, template_after
from gpuca.tierra.machine.soup import Cell, Soup, signed, ticks_left
from gpuca.tierra.machine.watch import EXECUTED, watch, watch_copy, watch_search

NOP1, NOT0, SHL, ZERO, IFZ = map(SET_0.opcode, ("nop1", "not0", "shl", "zero", "ifz"))
SUB_CAB, SUB_AAC, MOV_DC, MOVII = map(SET_0.opcode, ("subCAB", "subAAC", "movDC", "movii"))
INC_A, INC_B, DEC_C, INC_C = map(SET_0.opcode, ("incA", "incB", "decC", "incC"))
JMPO, JMPB, CALL, RET = map(SET_0.opcode, ("jmpo", "jmpb", "call", "ret"))
ADRO, ADRB, ADRF = map(SET_0.opcode, ("adro", "adrb", "adrf"))
PUSH_A, POP_A, MAL, DIVIDE = map(SET_0.opcode, ("pushA", "popA", "mal", "divide"))
AX, BX, CX, DX = range(4)  # with a flaw, ax - 1 indexes fx from the end

_NEITHER_FLAG = 1
_WORD = 2**32 - 1

_OPPORTUNITIES = tuple(each.opportunities for each in SET_0.instructions)
_MOST_OPPORTUNITIES = 5  # that any instruction may have
_NO_FLAWS = (0,) * _MOST_OPPORTUNITIES

# The register and the step of INC_A to INC_C.
_STEPS = {INC_A: (AX, 1), INC_B: (BX, 1), DEC_C: (CX, -1), INC_C: (CX, 1)}


def _push(cell: Cell, value: int) -> None:
    cell.sp = (cell.sp + 1) % 10
    cell.stack[cell.sp] = value


def _pop(cell: Cell) -> int:
    value: int = cell.stack[cell.sp]
    cell.sp = (cell.sp - 1) % 10
    return value


def note_write(soup: Soup, address: int, is_cosmic: bool) -> None:
    if not (owner := owner_of(soup, address)):
        return
    if is_cosmic or owner != soup.record.current:
        soup.disturb(owner)
    reclassify(soup, owner, address)


def _copy_instruction(soup: Soup, cell: Cell, ip: int, done: int, to: int, source: int) -> bool:
    """`done` instructions are not yet on the clock."""
    to = (to if to < 2**31 else signed(to)) % soup.size
    source = (source if source < 2**31 else signed(source)) % soup.size
    rules, offset = soup.rules, to - cell.daughter_start
    to_daughter = 0 <= offset < cell.daughter_size
    if to_daughter or 0 <= to - cell.start < cell.size:
        forbidden = rules.protect_mine
    else:
        forbidden = rules.protect_others if owner_of(soup, to) else rules.protect_free
    if forbidden or to == source:
        return False
    if rules.watched:
        watch_copy(soup, cell, ip, to, source)
    soup.code[to] = soup.code[source]
    if soup.tick(soup.record.copy_errors):
        soup.mutate(to)
        soup.disturb(soup.record.current)
    if not to_daughter and soup.has_bank:
        soup.record.clock += done
        note_write(soup, to, is_cosmic=False)
        soup.record.clock -= done
    if to_daughter:
        if not cell.moved or offset < cell.lowest_written:
            cell.lowest_written = offset
        if offset > cell.highest_written:
            cell.highest_written = offset
        cell.moved += 1
    return True


class _Flaws:
    """While none can be due, opportunities are only counted."""

    def __init__(self, soup: Soup) -> None:
        self.soup, self.careful, self.counted = soup, False, 0

    def draw(self, count: int) -> Sequence[int]:
        if self.careful:
            return [self.soup.flaw() for _ in range(count)]
        self.counted += count
        return _NO_FLAWS

    def settle(self) -> None:
        self.soup.tick(self.soup.record.flaws, self.counted)
        self.counted = 0


def run_cell(soup: Soup, most: int) -> int:
    """Runs the current cell for up to `most` instructions, and gives how many."""
    record, code, size = soup.record, soup.code, soup.size
    cell = soup.cells[record.current]
    r, ip, result, failed = cell.registers[:], cell.ip, cell.result, cell.failed
    flaws = _Flaws(soup)
    quick = (ticks_left(record.flaws) - 1) // _MOST_OPPORTUNITIES
    flaws.careful = careful = not quick
    done, most, counted = 0, min(most, quick or 1), 0
    f: Sequence[int] = _NO_FLAWS
    watched = range(0 if soup.rules.watched else size)
    while done < most:
        op = code[ip]
        if ip not in watched:
            watched = watch(soup, cell, EXECUTED, ip)
        if careful:
            f = flaws.draw(_OPPORTUNITIES[op])
        else:
            counted += _OPPORTUNITIES[op]

        if op <= NOP1:
            ip, result, failed = ip + 1, _NEITHER_FLAG, False
        elif INC_A <= op <= INC_C:
            x, step = _STEPS[op]
            r[x + f[0]] = result = (r[x + f[1]] + step + f[2]) & _WORD
            ip, failed = ip + 1, False
        elif op == IFZ:
            ip += 2 if (r[CX + f[0]] + f[2]) & _WORD else 1
            result, failed = _NEITHER_FLAG, False
        elif op == MOVII:
            to, source = r[AX + f[0]] + f[3], r[BX + f[1]] + f[4]
            failed = not _copy_instruction(soup, cell, ip, done, to, source)
            if soup.has_bank and not 0 <= to - cell.daughter_start < cell.daughter_size:
                most = done + 1  # genotypes may have changed, and the genebank may be full
            ip, result = ip + 1, _NEITHER_FLAG
        elif JMPO <= op <= CALL or ADRO <= op <= ADRF:
            ip, result, failed = _follow_template(flaws, cell, r, op, f, ip, result, failed)
        elif op < MAL:
            result, failed = _compute(soup, cell, r, op, f), False
            ip = result if op == RET else ip + 1
        else:
            # These two may use up any number of opportunities, and may note the time.
            flaws.counted += counted
            flaws.settle()
            cell.registers[:], counted = r, 0
            cell.age += done
            record.clock += done
            failed = not (divide(soup, cell) if op == DIVIDE else _mal(soup, cell, r, f))
            cell.age -= done
            record.clock -= done
            ip, result, most = ip + 1, result if failed else _NEITHER_FLAG, done + 1
        ip %= size
        done += 1
        if failed:
            count_error(soup, cell)

    flaws.counted += counted
    flaws.settle()
    cell.registers[:], cell.ip, cell.result, cell.failed = r, ip, result, failed
    cell.age += done
    record.clock += done
    return done


def _mal(soup: Soup, cell: Cell, r: list[int], f: Sequence[int]) -> bool:
    size, hint = r[CX + f[1]], signed(r[AX + f[3]])
    if not may_request(soup, cell, size) or not allocate(soup, cell, size, hint):
        return False
    r[AX + f[0]] = cell.daughter_start
    return True


def _compute(soup: Soup, cell: Cell, r: list[int], op: int, f: Sequence[int]) -> int:
    """The rarer instructions that cannot fail. Gives the result that sets the flags."""
    if PUSH_A <= op < POP_A:
        _push(cell, r[op - PUSH_A + f[0]] + f[1] + f[2])
        return _NEITHER_FLAG
    if op == RET:
        return signed(_pop(cell) + f[1]) % soup.size
    if POP_A <= op < JMPO:
        target, value = op - POP_A, _pop(cell) + f[1]
    elif op == NOT0:
        target, value = CX, r[CX + f[0]] ^ (1 + f[1])
    elif op == SHL:
        target, value = CX, r[CX + f[0]] << (1 + f[1])
    elif op == ZERO:
        target, value = CX, f[3]
    elif op == SUB_CAB:
        target, value = CX, r[AX + f[1]] - r[BX + f[2]] + f[3]
    elif op == SUB_AAC:
        target, value = AX, r[AX + f[1]] - r[CX + f[2]] + f[3]
    elif op == MOV_DC:
        target, value = DX, r[CX + f[1]] + f[2] + f[3]
    else:
        target, value = BX, r[AX + f[1]] + f[2] + f[3]
    r[target + f[0]] = value & _WORD
    return value & _WORD


def _follow_template(
    flaws: _Flaws,
    cell: Cell,
    r: list[int],
    op: int,
    f: Sequence[int],
    ip: int,
    result: int,
    failed: bool,
) -> tuple[int, int, bool]:
    """Jumps, calls and adr. Gives the new ip, result and failure."""
    soup = flaws.soup
    if not (template := template_after(soup, ip)):
        if op == CALL and not failed:
            _push(cell, (ip + 1) % soup.size + flaws.draw(1)[0])
        return signed(r[BX + f[0]] + f[1]) if op <= JMPB else ip + 1, result, failed

    length, found = len(template), None
    past = ip + (length + 129) % 256 - 128  # a signed byte
    length_flaw = flaws.draw(3)[0] if op >= ADRO else 0
    if length >= soup.rules.least_template:
        found = find_complement(soup, ip, template, op not in (JMPB, ADRB), op != ADRF)
    if found is None:
        return past, result, True
    if soup.rules.watched:
        watch_search(soup, cell, ip, found)
    found = (found + flaws.draw(1)[0]) % soup.size
    if op == CALL:
        _push(cell, (ip + 1 + length) % soup.size + flaws.draw(1)[0])
    if op < ADRO:
        return found, _NEITHER_FLAG, False
    r[CX + length_flaw] = length
    r[AX + f[0]] = found
    return past, _NEITHER_FLAG, False
