// Turning a column of cells from packed form to interleaved form, and back.
//
// A column is WORDS 32-bit words and COLUMN_CELLS cells. In packed form its cell x is bit x % 32
// of word x / 32. In interleaved form it is bit x / WORDS of word x % WORDS, so that a cell's
// neighbours are the same bit of other words.
//
// WORDS         4, 8, 16 or 32
// COLUMN_WORD   u32; or `word`, for a column in each lane

#define COLUMN_CELLS (32 * WORDS)
#define WORD_INDEX_BITS (WORDS == 4 ? 2 : WORDS == 8 ? 3 : WORDS == 16 ? 4 : 5)

// A cell's address has five bits that pick a bit and some that pick a word, and interleaving
// rotates that address. Five trades do it, each between one address bit of either kind.
// This is the word-picking bit that trades with `place`, and that ends up holding it.
FUNCTION int trading_bit(int place)
{
    return 1 << (place + 5 * (WORD_INDEX_BITS - 1)) % WORD_INDEX_BITS;
}

FUNCTION void trade(COLUMN_WORD *words, int place)
{
    int distance = 1 << place;
    u32 lower_halves = ~0u / ((1u << distance) + 1);
    UNROLL for (int k = 0; k < WORDS; k++)
        if (!(k & trading_bit(place))) {
            COLUMN_WORD low = words[k], high = words[k | trading_bit(place)];
            words[k] = (low & lower_halves) | (high << distance & ~lower_halves);
            words[k | trading_bit(place)] = (low >> distance & lower_halves) | (high & ~lower_halves);
        }
}

// Where the five trades leave interleaved word k.
FUNCTION int traded_index(int k)
{
    int index = 0;
    UNROLL for (int place = 0; place < WORD_INDEX_BITS; place++)
        index |= k >> place & 1 ? trading_bit(place) : 0;
    return index;
}

// It spoils `packed`.
FUNCTION void interleave(COLUMN_WORD *interleaved, COLUMN_WORD *packed)
{
    UNROLL for (int place = 4; place >= 0; place--)
        trade(packed, place);
    UNROLL for (int k = 0; k < WORDS; k++)
        interleaved[k] = packed[traded_index(k)];
}

FUNCTION void pack(COLUMN_WORD *packed, const COLUMN_WORD *interleaved)
{
    UNROLL for (int k = 0; k < WORDS; k++)
        packed[traded_index(k)] = interleaved[k];
    UNROLL for (int place = 0; place < 5; place++)
        trade(packed, place);
}
