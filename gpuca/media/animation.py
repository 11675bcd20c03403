"""GIF and MP4, written a frame at a time. Frames are 8-bit grey or sRGB."""

from collections import deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpuca.core.files import check_writable, checked_suffix, replacing
from gpuca.core.quantities import format_size, real_number
from gpuca.core.team import Team
from gpuca.errors import InputError
from gpuca.media import Pixels

SUFFIXES = (".gif", ".mp4")

_LONGEST_SIDE = 8192
# Players slow a GIF down if its frames last less than two hundredths of a second.
_MOST_FRAMES_A_SECOND = {".gif": 50, ".mp4": 240}
_GREYS = np.arange(256).repeat(3)
_BT709 = _LIMITED_RANGE = 1
# Without the last option, small films differ from run to run.
_H264 = {"crf": "16", "preset": "veryfast", "x264-params": "cpu-independent=1"}


class Animation:
    """A file to be written. Making one checks all that can be checked beforehand."""

    def __init__(self, path: Path, shape: tuple[int, int], fps: float, team: Team) -> None:
        self._path, self._shape, self._team = path, shape, team
        self._format = checked_suffix("write", path, SUFFIXES)
        self._fps = real_number(fps, "fps", 0.1, _MOST_FRAMES_A_SECOND[self._format])
        size = format_size(shape)
        if max(shape) > _LONGEST_SIDE:
            raise InputError(f"an animation is at most {_LONGEST_SIDE} pixels a side, not {size}")
        if self._format == ".mp4":
            if shape[0] % 2 or shape[1] % 2:
                raise InputError(f"an MP4's width and height must be even, not {size}")
            if not find_spec("av"):
                raise InputError("MP4 needs PyAV: pip install '.[video]' in gpuca's folder")
        check_writable(path, team)

    def write(self, frames: Iterable[Pixels], typical: Callable[[], Pixels] | None = None) -> None:
        """`typical` gives a picture with the colours of all the frames, for a GIF to share.

        Grey frames need none.
        """
        with replacing(self._path, self._team) as file:
            if self._format == ".gif":
                self._write_gif(file, frames, _SharedPalette(typical()) if typical else None)
            elif not self._team.is_first:
                deque(frames, maxlen=0)
            else:
                self._write_mp4(file, frames)

    def _write_gif(
        self, file: BinaryIO, frames: Iterable[Pixels], palette: "_SharedPalette | None"
    ) -> None:
        # Image.save would hold every frame in memory.
        from PIL import GifImagePlugin, Image

        for index, frame in enumerate(frames):
            image = Image.fromarray(palette.indices(frame) if palette else frame)
            image.putpalette((palette.colours if palette else _GREYS).astype(np.uint8).tobytes())
            if index == 0:
                file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
            start, end = (round(100 * each / self._fps) for each in (index, index + 1))
            file.writelines(GifImagePlugin.getdata(image, duration=10 * (end - start)))
        file.write(b";")

    def _write_mp4(self, file: BinaryIO, frames: Iterable[Pixels]) -> None:
        import av

        rate = Fraction(self._fps).limit_denominator(1001)
        with av.open(file, "w", format="mp4") as container:
            stream = container.add_stream("h264", rate, _H264)
            codec = stream.codec_context
            codec.height, codec.width = self._shape
            codec.pix_fmt, codec.color_range = "yuv420p", _LIMITED_RANGE
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            for frame in frames:
                colours = frame if frame.ndim == 3 else np.stack([frame] * 3, axis=2)
                rgb = av.VideoFrame.from_ndarray(np.asarray(colours, np.uint8), format="rgb24")
                yuv = rgb.reformat(
                    format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
                )
                container.mux(stream.encode(yuv))
            container.mux(stream.encode(None))


class _SharedPalette:
    """Nearest colours. Dithering would shimmer, and Pillow's coarse search would add bands."""

    def __init__(self, typical: Pixels) -> None:
        from PIL import Image

        reduced = Image.fromarray(typical).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=100)
        self.colours = np.array(reduced.getpalette(), np.float32).reshape(-1, 3)
        self._nearest = np.full((256, 256, 256), -1, np.int16)

    def indices(self, frame: Pixels) -> Pixels:
        keys = np.ravel_multi_index(tuple(np.moveaxis(frame, 2, 0)), self._nearest.shape)
        new = np.unique(keys[self._nearest.take(keys) < 0])
        for part in np.array_split(new, len(new) // 4096 + 1):
            rgb = np.stack(np.unravel_index(part, self._nearest.shape), axis=1, dtype=np.float32)
            distances = (self.colours**2).sum(axis=1) - 2 * rgb @ self.colours.T
            self._nearest.put(part, distances.argmin(axis=1))
        return np.asarray(self._nearest.take(keys), np.uint8)
