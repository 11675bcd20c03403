"""Genomes, and the .tie files that hold them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from string import ascii_letters
from typing import Any, Protocol

from gpuca.core.files import PathLike, as_path, checked_suffix, replacing
from gpuca.core.quantities import whole_number
from gpuca.core.team import ALONE
from gpuca.errors import InputError, explaining_os_errors
from gpuca.tierra.genomes.instructions import SET_0
from gpuca.tierra.genomes.names import id_text, identity_of
from gpuca.tierra.genomes.text import at_line, numbered_lines

# The ancestor and its first parasite, from T. S. Ray, "An approach to the synthesis of life",
# Artificial Life II (1991).
_BUILT_IN = {
    "0080aaa": """
        01 01 01 01 04 02 03 03 18 1c 00 00 00 00 07 19 1d 00 00 00 01 08 06 01 01 00 01 1e
        16 00 00 01 01 1f 14 00 00 01 00 05 01 01 00 00 0c 0d 0e 01 00 01 00 1a 0a 05 14 00
        01 00 00 08 09 14 00 01 00 01 05 01 00 01 01 12 11 10 17 01 01 01 00 05""",
    "0045aaa": """
        01 01 01 01 04 02 03 03 18 1c 00 00 00 00 07 19 1d 00 00 00 01 08 06 01 01 00 01 1e
        16 00 00 01 01 1f 14 00 00 01 00 05 01 01 01 00 0c""",
}
BUILT_IN_NAMES = tuple(_BUILT_IN)
_LONGEST_ALIGNED = 600
# Comments, commas, and the offsets that `disassemble` puts first.
_NOT_CODE = re.compile(r"[;#].*|,|^ *[0-9]+ +(?=\w+ *$)", re.MULTILINE)
# Unlike a word, it has two nops in a row or a capital.
_OUR_CODE = re.compile("(?=.*(?:[ab]{2}|.[A-F]))[a-zA-F]{9,}")
_RUN_TOGETHER = re.compile(f"(?:{'|'.join(SET_0.mnemonics)})+")
_OUR_SIZE = "; instructions:"
NO_PARENT = "0666god"
"""Tierra's name for the parent of a genome that was written by hand."""


@dataclass(frozen=True, init=False)
class Genome:
    """A cell's instructions, in set 0's stock opcodes. Those outside `genetic` are data."""

    code: bytes
    name: str
    genetic: range

    def __init__(
        self, code: str | Iterable[int | str], name: str = "", genetic: range | None = None
    ) -> None:
        """`code` is opcodes or mnemonics, or text with mnemonics or our own files' `code`."""
        if isinstance(code, str) and re.fullmatch(r"\d{4}[a-z]{3}|.*\.tie", code):
            raise InputError(f"{code!r} is a name, not code; use Genome.load")
        if not isinstance(code, Iterable) or getattr(code, "ndim", 1) != 1:
            raise InputError(f"a genome is a list of opcodes or mnemonics, not {code!r}")
        if not (opcodes := _opcodes(code)):
            raise InputError("a genome needs at least one instruction")
        genetic = range(len(opcodes)) if genetic is None else genetic
        if not (
            isinstance(genetic, range)
            and genetic.step == 1
            and 0 <= genetic.start < genetic.stop <= len(opcodes)
        ):
            raise InputError(f"genetic must be a range within range({len(opcodes)}), not {genetic}")
        vars(self).update(code=opcodes, name=str(name) or f"{len(opcodes):04}???", genetic=genetic)

    @classmethod
    def load(cls, source: PathLike) -> "Genome":
        """A .tie file, or the built-in "0080aaa" or "0045aaa"."""
        if isinstance(source, str) and (name := source.strip().lower()) in _BUILT_IN:
            return cls(bytes.fromhex(_BUILT_IN[name]), name)
        return read_tie(as_path(source))

    @property
    def mnemonics(self) -> list[str]:
        return [SET_0.mnemonics[opcode] for opcode in self.code]

    @property
    def id(self) -> str:
        """The same for every genome of this size with these genes in this place."""
        genes = self.code[self.genetic.start : self.genetic.stop]
        return id_text(identity_of(len(self), self.genetic.start, genes))

    def disassemble(self) -> str:
        """A line for each instruction, after its offset."""
        return "\n".join(f"{offset:4} {name}" for offset, name in enumerate(self._lines()))

    def compare(self, ancestor: "GenomeLike") -> str:
        """How it differs from another, as a diff with offsets from 0; empty if it does not."""
        other = as_genome(ancestor)
        lines = [f"--- {other.name}", f"+++ {self.name}"]
        # Difflib's shortcut ignores common lines, which is coarse; but its full search is cubic.
        old, new = other._lines(), self._lines()
        for kind, i, i_end, j, j_end in SequenceMatcher(
            None, old, new, len(new) > _LONGEST_ALIGNED
        ).get_opcodes():
            if kind != "equal":
                lines.append(f"@@ -{i},{i_end - i} +{j},{j_end - j} @@")
                lines += [*(f"-{x}" for x in old[i:i_end]), *(f"+{x}" for x in new[j:j_end])]
        return "\n".join(lines) if len(lines) > 2 else ""

    def save(self, path: PathLike) -> None:
        """Write a .tie file."""
        write_tie(path, self, NO_PARENT, [])

    def _lines(self) -> list[str]:
        return [name if i in self.genetic else "data" for i, name in enumerate(self.mnemonics)]

    def __len__(self) -> int:
        return len(self.code)

    def __repr__(self) -> str:
        return f"<Genome {self.name}, {len(self)} instructions>"


class HasGenome(Protocol):
    @property
    def genome(self) -> Genome: ...


GenomeLike = Genome | HasGenome | PathLike
"""A Genome, a Genotype, a .tie file or a built-in name."""


def as_genome(given: GenomeLike) -> Genome:
    found: Any = getattr(given, "genome", given)
    return found if isinstance(found, Genome) else Genome.load(found)


def _opcodes(code: str | Iterable[int | str]) -> bytes:
    if isinstance(code, bytes) and max(code, default=0) < len(SET_0.mnemonics):
        return code  # a genebank gives thousands of these
    if isinstance(code, str):
        # As genotypes.csv and run.json have it. No mnemonic is so long.
        if _OUR_CODE.fullmatch(word := code.strip()) and not _RUN_TOGETHER.fullmatch(word):
            return bytes(map(ascii_letters.index, word))
        if re.fullmatch("([01][0-9a-f]){5,}", word):
            return bytes.fromhex(word)
        code = [code]
    return bytes(
        opcode
        for each in code
        for opcode in (
            map(SET_0.opcode, _NOT_CODE.sub(" ", each).split())
            if isinstance(each, str)
            else [whole_number(each, "an opcode", 0, 31)]
        )
    )


def write_tie(path: PathLike, genome: Genome, parent: str, records: list[str]) -> None:
    checked_suffix("write", path := as_path(path), [".tie"])
    name, genetic = "_".join(genome.name.split()), genome.genetic
    lines = [
        "format: 3  bits: 0",
        f"genotype: {name}  genetic: {genetic.start},{len(genetic)}  parent genotype: {parent}",
        *records,
        f"{_OUR_SIZE} {len(genome)}",
        "ploidy: 1  track: 0\n\nCODE\n\ntrack 0:\n",
        *(
            f"{mnemonic:8}; 000 {opcode:02x} {offset:3}"
            for offset, (mnemonic, opcode) in enumerate(
                zip(genome._lines(), genome.code, strict=True)
            )
        ),
    ]
    with replacing(path, ALONE) as file:
        file.write(("\n".join(lines) + "\n").encode(errors="replace"))


def name_in_header(path: Path) -> str | None:
    for _number, line in numbered_lines(path):
        if _starts_code(line):
            break
        if match := re.match(r"genotype *:\s*(\S+)", line, re.IGNORECASE):
            return match[1]
    return None


def _starts_code(line: str) -> bool:
    return line.partition(";")[0].strip().upper() == "CODE"


def read_tie(path: Path, order: bytes = SET_0.stock_order) -> Genome:
    """`order` gives meaning to `data` lines, which are the only ones read by number."""
    lines = numbered_lines(path)
    if not any(_starts_code(line) for _number, line in lines):
        raise InputError(f"{path} has no line that says CODE, so it is not a .tie file")
    code, first, end, numbered = bytearray(), 0, 0, 0
    for number, line in lines:
        mnemonic, _, notes = (part.strip() for part in line.partition(";"))
        if not mnemonic or mnemonic.lower().startswith("track"):
            continue
        numbered += notes.split()[2:3] == [str(numbered)] and numbered == len(code)
        with at_line(path, number):
            if mnemonic.lower() == "data":
                code.append(order[_data_byte(notes)])
                continue
            if 0 < end < len(code):
                raise InputError("data lines go before or after the instructions, not among them")
            first = first if end else len(code)
            code.append(SET_0.opcode(mnemonic))
            end = len(code)
    if not end:
        raise InputError(f"{path} has no instructions after its CODE line")
    _check_not_cut_off(path, len(code), numbered)
    return Genome(code, name_in_header(path) or path.stem, range(first, end))


def _check_not_cut_off(path: Path, length: int, numbered: int) -> None:
    """Headers are seldom kept up to date by hand, but an edit also upsets the lines' numbers."""
    with explaining_os_errors("read", path):
        content = path.read_bytes()
    sizes = [int(a) + int(b) for a, b in re.findall(rb"genetic: *(\d{1,9}),(\d{1,9})", content)]
    size = max(
        [0, *sizes[:1], *map(int, re.findall(rb"%b (\d{1,9})" % _OUR_SIZE.encode(), content))]
    )
    ends_within_a_line = not content.rstrip(b" \t").endswith((b"\n", b"\r"))
    is_unedited = numbered == length or (numbered == length - 1 and ends_within_a_line)
    if is_unedited and numbered < size and (numbered or _OUR_SIZE.encode() in content):
        raise InputError(
            f"{path} has {numbered} whole instructions, but its header says {size}; if it is not "
            "cut off, correct the header"
        )


def _data_byte(notes: str) -> int:
    if not (match := re.match(r"\d{3}\s+([01]?[0-9a-f])\b", notes, re.IGNORECASE)):
        raise InputError("a data line needs a value from 00 to 1f, as in `data ; 000 1f`")
    return int(match[1], 16)
