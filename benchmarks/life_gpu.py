"""Life on a GPU at several sizes, beside the fastest peer on the same card.

    python -m benchmarks.life_gpu --peer PEER.cubin

PEER.cubin is the CUDA kernel of binary-banter/fast-game-of-life, compiled for the card with
that project's own settings: 16 rows a thread and 16 generations a launch.
"""

import click
import numpy as np

from gpuca import Life
from gpuca.core.quantities import ceil_div, format_size
from gpuca.core.timing import require_equal
from gpuca.devices import open_device
from gpuca.life.bench import update_rate

SIZES = [(256, 256), (4096, 4096), (3001, 5000), (16384, 16384), (50001, 70001), (65536, 65536)]
SMALL_SIZES = [(31, 50), (1024, 1024)]
# After 1000 generations from seed 1.
POPULATIONS = {(65536, 65536): 186_308_538, (4096, 4096): 732_882, (1024, 1024): 46_696}


class Peer:
    """Its board is columns of 32-bit words, highest bit leftmost, with padding all round."""

    DEPTH, THREADS, KEPT_ROWS = 16, 32, 32 * 16 - 2 * 16

    def __init__(self, cubin, words, index):
        import cupy

        cupy.cuda.Device(index).use()
        self._cupy, self._shape = cupy, words.shape
        self._kernel = cupy.RawModule(path=cubin).get_function("step")
        self._grid = (words.shape[1], ceil_div(len(words), self.KEPT_ROWS))
        below = self._grid[1] * self.KEPT_ROWS - len(words) + self.DEPTH
        padded = np.ascontiguousarray(np.pad(words.T, ((1, 1), (self.DEPTH, below))))
        self._current, self._spare = cupy.asarray(padded), cupy.asarray(np.zeros_like(padded))

    def step(self, generations):
        for done in range(0, generations, self.DEPTH):
            count = np.uint32(min(self.DEPTH, generations - done))
            self._kernel(self._grid, (1, self.THREADS), (self._current, self._spare, count))
            self._current, self._spare = self._spare, self._current
        self._cupy.cuda.Stream.null.synchronize()

    def words(self):
        return self._current.get()[1:-1, self.DEPTH : self.DEPTH + self._shape[0]].T


def peer_words(life):
    return np.packbits(life.to_numpy(), axis=1).view(">u4").astype(np.uint32)


def peer_rate(cubin, device, size):
    # Its edges are neither a torus nor quite dead, so the soup keeps away from them.
    life = Life.random(1024, seed=1, margin=64, device=device)
    peer = Peer(cubin, peer_words(life), index := int(life.device.partition(":")[2]))
    peer.step(48)
    require_equal(peer.words(), peer_words(life.step(48)), "the peer", device)
    soup = np.random.default_rng(1).integers(0, 2**32, (size[0], size[1] // 32), np.uint32)
    return update_rate(Peer(cubin, soup, index).step, size, 1.0)


@click.command()
@click.option("--peer", type=click.Path(exists=True))
@click.option("--device", default="cuda", envvar="GPUCA_DEVICE")
@click.option("--small", is_flag=True)
def main(peer, device, small):
    print(f"{open_device(device).description}, cell updates a second")
    for size in SMALL_SIZES if small else SIZES:
        life = Life.random(size, seed=1, device=device)
        population = life.step(1000).population
        if size in POPULATIONS:
            require_equal(population, POPULATIONS[size], "1000 steps", device)
        rate, counting = (update_rate(step, size, 0.5) for step in (life.step, life.populations))
        line = f"{format_size(size):>12} {rate:.3e}; with populations {counting:.3e}"
        del life
        if peer and size in POPULATIONS:
            theirs = peer_rate(peer, device, size)
            line += f"; the peer {theirs:.3e}, so gpuca is {rate / theirs:.2f}x"
        print(line)


if __name__ == "__main__":
    main()
