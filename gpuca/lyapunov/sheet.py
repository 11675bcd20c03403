"""One view with several words: a file for each, and a contact sheet of them all."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gpuca.devices import Device
from gpuca.errors import InputError
from gpuca.lyapunov.picture import Picture
from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.saving import Facts
from gpuca.lyapunov.size import fitted
from gpuca.media import Header, Pixels, stills
from gpuca.media.contact_sheet import contact_sheet
from gpuca.output import check_writable, checked_suffix
from gpuca.pacing import Progress, after, standing_at

_LARGEST_THUMBNAIL = 512
_MOST_WORDS = 256


class Sheet:
    """The sheet goes to `path`, and each word's picture beside it, as NAME-WORD."""

    def __init__(
        self, path: Path, recipe: Recipe, device: Device | None, words: Sequence[str]
    ) -> None:
        checked_suffix("write", path, stills.SUFFIXES)
        is_list = isinstance(words, list | tuple) and all(isinstance(word, str) for word in words)
        if not is_list or not 1 <= len(words) <= _MOST_WORDS:
            raise InputError(f"a sheet takes a list of 1 to {_MOST_WORDS} words, not {words!r:.80}")
        self._path = path
        recipes = (recipe.changed(word=word) for word in words)
        self._pictures = {
            path.with_stem(f"{path.stem}-{each.view.word}"): Picture(each, device, among=len(words))
            for each in recipes
        }
        self.device = next(iter(self._pictures.values())).device
        self.pixel_count = sum(picture.pixel_count for picture in self._pictures.values())
        for each in (path, *self._pictures):
            check_writable(each)

    def write(self, progress: Progress) -> list[Facts]:
        thumbnails = {}
        for index, (path, picture) in enumerate(self._pictures.items()):
            so_far = after(index * picture.pixel_count, progress)
            thumbnails[picture.recipe.view.word] = self._write_one(path, picture, so_far)
        sheet = contact_sheet(list(thumbnails.items()))
        rows, columns, _ = sheet.shape
        stills.write(self._path, Header((rows, columns), in_colour=True), [sheet])
        facts = [{"file": str(path), **picture.facts()} for path, picture in self._pictures.items()]
        return [*facts, {"file": str(self._path), "width": columns, "height": rows}]

    def _write_one(self, path: Path, picture: Picture, progress: Progress) -> Pixels:
        """Returns its thumbnail."""
        rows, columns = picture.frame.shape
        if max(rows, columns) <= _LARGEST_THUMBNAIL:
            pixels = picture.pixels(progress)
            stills.write(path, picture.header(), [pixels])
        else:
            picture.write(path, progress)
            shape, crop = fitted(columns / rows, _LARGEST_THUMBNAIL), picture.recipe.size.crops
            small = picture.recipe.changed(shape=shape, crop=crop, scale=picture.colouring().scale)
            pixels = Picture(small, picture.device).pixels(
                standing_at(picture.pixel_count, progress)
            )
        return np.asarray(pixels >> (picture.recipe.style.depth - 8), np.uint8)
