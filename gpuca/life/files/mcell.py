"""Reading MCell's format."""

import re

from gpuca.errors import InputError
from gpuca.life.files import PatternHeader, values_of
from gpuca.life.files.runs import LETTERS, Decoder
from gpuca.life.pattern import Pattern

_PREFIXES = "abcdefghij"


def read(text: str) -> tuple[PatternHeader, Pattern]:
    game, rule, board, wrap = (
        next(iter(values_of(f"#(?i:{tag})", text)), "") for tag in ("GAME", "RULE", "BOARD", "WRAP")
    )
    if game.lower() not in ("", "life", "generations"):
        raise InputError(f"MCell's game {game[:40]!r} cannot be run; only Life and Generations can")
    header, sides = PatternHeader(rule=rule or "Life", position=(0, 0)), (0, 0)
    if board:
        if not (match := re.fullmatch(r"([0-9]{1,18})\s*[xX]\s*([0-9]{1,18})", board)):
            raise InputError(f"the board should read like #BOARD 100x80, not {board[:40]!r}")
        if wrap not in ("", "0", "1"):
            raise InputError(f"#WRAP takes 0 or 1, not {wrap[:40]!r}")
        sides = int(match[2]), int(match[1])
        header.rule = f"{header.rule}:{'T' if wrap == '1' else 'P'}{sides[1]},{sides[0]}"

    # Under a two-state rule, MCell's states only colour live cells by their age.
    has_two_states = game.lower() != "generations" and rule.count("/") < 2
    symbols = {letter: min(state, 1) for letter, state in LETTERS.items()}
    cells = re.sub(r"(?m)^[^\S\n]*+#(?:[Ll](?![a-z])|.*)", "", text)
    if has_two_states:
        cells = re.sub(f"[{_PREFIXES}](?=[A-X])", "", cells)
    decoder = Decoder(
        symbols if has_two_states else LETTERS, _PREFIXES, "a symbol of MCell (. A $)"
    )
    decoder.read(cells, 0, len(cells))
    if decoder.unfinished or not re.search("#[Ll]", text):
        raise InputError("the pattern stops short; is the file cut off?")
    pattern = decoder.runs.pattern()
    if board:
        (rows, columns), extent = sides, pattern.extent
        top = min((rows + 1 - extent.rows) // 2, rows - extent.bottom)
        left = min((columns + 1 - extent.columns) // 2, columns - extent.right)
        header.position = top - rows // 2, left - columns // 2
    return header, pattern
