"""Instruction set 0, and the opcode.map files that give its order."""

import re
from pathlib import Path

from gpuca.errors import InputError
from gpuca.tierra.text import at_line, numbered_lines

# In order of opcode: the mnemonic, its spelling in Ray (1991), and the registers that it uses.
_SET_0 = [
    ("nop0", "nop_0", ""),
    ("nop1", "nop_1", ""),
    ("not0", "or1", "c"),
    ("shl", "shl", "c"),
    ("zero", "zero", "cc"),
    ("ifz", "if_cz", "cc"),
    ("subCAB", "sub_ab", "cab"),
    ("subAAC", "sub_ac", "aac"),
    ("incA", "inc_a", "aa"),
    ("incB", "inc_b", "bb"),
    ("decC", "dec_c", "cc"),
    ("incC", "inc_c", "cc"),
    *((f"push{r.upper()}", f"push_{r}x", r) for r in "abcd"),
    *((f"pop{r.upper()}", f"pop_{r}x", r) for r in "abcd"),
    ("jmpo", "jmp", "b"),
    ("jmpb", "jmpb", "b"),
    ("call", "call", ""),
    ("ret", "ret", ""),
    ("movDC", "mov_cd", "dc"),
    ("movBA", "mov_ab", "ba"),
    ("movii", "mov_iab", "ab"),
    ("adro", "adr", "ac"),
    ("adrb", "adrb", "ac"),
    ("adrf", "adrf", "ac"),
    ("mal", "mal", "ac a"),
    ("divide", "divide", "ac"),
]
MNEMONICS = tuple(names[0] for names in _SET_0)
_BY_NAME = {name.lower(): code for code, row in enumerate(_SET_0) for name in row[:2]}

STOCK_ORDER = bytes(range(32))
"""An order gives the instruction, by its stock opcode, that each opcode stands for."""

_ENTRY = re.compile(
    r'\{[^,]*,\s*(\d+)\s*,\s*"\s*([^"]*?)\s*"\s*,[^,]*,[^,]*,\s*"([^"]*)"\s*,\s*"([^"]*)"\s*\}'
)
_ONLY_SET_0 = "gpuca runs only Tierra's instruction set 0"


def instruction_named(mnemonic: str) -> int:
    if (code := _BY_NAME.get(mnemonic.lower())) is None:
        raise InputError(f"there is no instruction {mnemonic[:40]!r}; {_ONLY_SET_0}")
    return code


def read_order(path: Path) -> bytes:
    """The order of an opcode.map, which must hold set 0 and start with the two nops."""
    order = bytearray()
    # The entries of other sets may have other forms, so their names are looked at first.
    for number, line in numbered_lines(path):
        if named := re.match(r'\{[^"]*"\s*([^"]*?)\s*"', line):
            with at_line(path, number):
                instruction_named(named[1])
    for number, line in numbered_lines(path):
        with at_line(path, number):
            if line.startswith("{"):
                order.append(_read_entry(line, order))
            elif re.match(r"\w+ registers *: *\w", line):
                raise InputError(f"{line!r} belongs to another instruction set; {_ONLY_SET_0}")
    if missing := [name for code, name in enumerate(MNEMONICS) if code not in order]:
        raise InputError(f"{path} has no entry for {', '.join(missing)}; {_ONLY_SET_0}")
    return bytes(order)


def _read_entry(line: str, earlier: bytearray) -> int:
    if not (entry := _ENTRY.match(line)):
        raise InputError(
            f'{_ONLY_SET_0}, and an entry looks like {{0, 1, "incA", math, dec1d1s, "aa", ""}}'
        )
    cost, mnemonic, registers, flags = entry.groups()
    code = instruction_named(mnemonic)
    expected = (1, _SET_0[code][2], "C" if MNEMONICS[code] == "divide" else "")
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
