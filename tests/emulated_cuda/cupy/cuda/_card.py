"""The emulated card's memory, and counts of what has been asked of it."""

from collections import Counter
from weakref import WeakValueDictionary

MEMORY = 8 << 30

tally = Counter()
allocations = WeakValueDictionary()


def free_bytes():
    return MEMORY - sum(memory.size for memory in list(allocations.values())) - pool.cached


def is_allocated(address, size):
    held = list(allocations.values())
    return any(each.ptr <= address <= each.ptr + each.size - size for each in held)


def check_allocated(address, size):
    assert is_allocated(address, size), "that is not the card's memory"


class Pool:
    cached = 0

    def free_bytes(self):
        return self.cached

    def free_all_blocks(self):
        self.cached = 0


pool = Pool()
