"""What genotypes are called: a name within one soup, and an identity in any."""

import re
from string import ascii_lowercase

from gpuca.core.split_mix import split_mix_one

WATCH_GROUPS = ("EX", "TC", "TP", "MF", "MT", "MB")


def name_of(size: int, label: int) -> str:
    """Such as 0080aab. A fourth letter is added if three run out."""
    letters = ""
    while label or len(letters) < 3:
        label, digit = divmod(label, 26)
        letters = ascii_lowercase[digit] + letters
    return f"{size:04}{letters}"


def label_in(name: str, size: int) -> int | None:
    if not (match := re.fullmatch(f"{size:04}([a-z]{{3}})", name)):
        return None
    return sum(ascii_lowercase.index(letter) * 26**i for i, letter in enumerate(match[1][::-1]))


def identity_of(size: int, gene_offset: int, genes: bytes | bytearray) -> int:
    """It restates its namesake in kernels/tierra/genebank.h."""
    identity = split_mix_one(size, gene_offset << 32 | len(genes))
    for first in range(0, len(genes), 8):
        identity = split_mix_one(identity, int.from_bytes(genes[first : first + 8], "little"))
    return identity


def id_text(identity: int) -> str:
    """The letter keeps spreadsheets from taking it for a number."""
    return f"g{identity:016x}"


def watch_text(bits: int) -> str:
    """Such as "EXsh TCsh MFs". Groups with no bit set are left out."""
    groups = (
        group + "".join(letter for i, letter in enumerate("sdofh") if bits >> 2 + 5 * g + i & 1)
        for g, group in enumerate(WATCH_GROUPS)
    )
    return " ".join(group for group in groups if len(group) > 2)
