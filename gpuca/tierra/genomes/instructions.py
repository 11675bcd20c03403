"""Instruction set 0, and the opcode.map files that give its order."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from gpuca.errors import InputError
from gpuca.tierra.genomes.text import at_line, numbered_lines


class Instruction(NamedTuple):
    mnemonic: str
    old_mnemonic: str
    """Its spelling in Ray (1991)."""
    registers: str
    """As an opcode.map gives them, and so `flags`."""
    opportunities: int
    """For a flaw, which it has in any case."""
    flags: str = ""


class InstructionSet:
    """The one list of a set's instructions, from which both the kernel and NumPy take opcodes."""

    def __init__(self, *rows: tuple[Any, ...]) -> None:
        self.instructions = [Instruction(*row) for row in rows]
        self.mnemonics = tuple(each.mnemonic for each in self.instructions)
        self.stock_order = bytes(range(len(rows)))
        """An order gives the instruction, by its stock opcode, that each opcode stands for."""
        self._opcodes = {name.lower(): code for code, row in enumerate(rows) for name in row[:2]}

    def opcode(self, mnemonic: str) -> int:
        if (code := self._opcodes.get(mnemonic.lower())) is None:
            raise InputError(f"there is no instruction {mnemonic[:40]!r}; {_ONLY_SET_0}")
        return code

    @property
    def enumerators(self) -> str:
        """For the kernel, which calls subCAB SUB_CAB."""
        return re.sub("(?<=[a-z])(?=[A-Z])", "_", ", ".join(self.mnemonics)).upper()


SET_0 = InstructionSet(
    ("nop0", "nop_0", "", 0),
    ("nop1", "nop_1", "", 0),
    ("not0", "or1", "c", 2),
    ("shl", "shl", "c", 2),
    ("zero", "zero", "cc", 4),
    ("ifz", "if_cz", "cc", 4),
    ("subCAB", "sub_ab", "cab", 4),
    ("subAAC", "sub_ac", "aac", 4),
    ("incA", "inc_a", "aa", 3),
    ("incB", "inc_b", "bb", 3),
    ("decC", "dec_c", "cc", 3),
    ("incC", "inc_c", "cc", 3),
    *((f"push{r.upper()}", f"push_{r}x", r, 3) for r in "abcd"),
    *((f"pop{r.upper()}", f"pop_{r}x", r, 2) for r in "abcd"),
    ("jmpo", "jmp", "b", 2),
    ("jmpb", "jmpb", "b", 2),
    ("call", "call", "", 0),
    ("ret", "ret", "", 2),
    ("movDC", "mov_cd", "dc", 4),
    ("movBA", "mov_ab", "ba", 4),
    ("movii", "mov_iab", "ab", 5),
    ("adro", "adr", "ac", 1),
    ("adrb", "adrb", "ac", 1),
    ("adrf", "adrf", "ac", 1),
    ("mal", "mal", "ac a", 4),
    ("divide", "divide", "ac", 4, "C"),
)

_ENTRY = re.compile(
    r'\{[^,]*,\s*(\d+)\s*,\s*"\s*([^"]*?)\s*"\s*,[^,]*,[^,]*,\s*"([^"]*)"\s*,\s*"([^"]*)"\s*\}'
)
_ONLY_SET_0 = "gpuca runs only Tierra's instruction set 0"


def read_order(path: Path) -> bytes:
    """The order of an opcode.map, which must hold set 0 and start with the two nops."""
    order = bytearray()
    # The entries of other sets may have other forms, so their names are looked at first.
    for number, line in numbered_lines(path):
        if named := re.match(r'\{[^"]*"\s*([^"]*?)\s*"', line):
            with at_line(path, number):
                SET_0.opcode(named[1])
    for number, line in numbered_lines(path):
        with at_line(path, number):
            if line.startswith("{"):
                order.append(_read_entry(line, order))
            elif re.match(r"\w+ registers *: *\w", line):
                raise InputError(f"{line!r} belongs to another instruction set; {_ONLY_SET_0}")
    if missing := [name for code, name in enumerate(SET_0.mnemonics) if code not in order]:
        raise InputError(f"{path} has no entry for {', '.join(missing)}; {_ONLY_SET_0}")
    return bytes(order)


def _read_entry(line: str, earlier: bytearray) -> int:
    if not (entry := _ENTRY.match(line)):
        raise InputError(
            f'{_ONLY_SET_0}, and an entry looks like {{0, 1, "incA", math, dec1d1s, "aa", ""}}'
        )
    cost, mnemonic, registers, flags = entry.groups()
    code = SET_0.opcode(mnemonic)
    expected = 1, SET_0.instructions[code].registers, SET_0.instructions[code].flags
    if (int(cost), registers.rstrip(), flags.strip()) != expected:
        raise InputError(
            f"{mnemonic} has cost {cost}, registers {registers!r} and flags {flags!r}, in place of "
            f"{expected[0]}, {expected[1]!r} and {expected[2]!r}; {_ONLY_SET_0}"
        )
    if code in earlier:
        raise InputError(f"{mnemonic} is listed twice; {_ONLY_SET_0}")
    if len(earlier) < 2 and code != len(earlier):
        raise InputError(f"the map must start with nop0 and nop1, not with {mnemonic}")
    return code
