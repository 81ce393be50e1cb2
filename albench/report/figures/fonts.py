"""A copy of Matplotlib's font with the Latin letters alone.

Each PDF embeds the glyphs that it uses. Picking them out of the whole font, which has thousands,
takes longer than drawing the figure.
"""

import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib import get_data_path
from matplotlib.font_manager import FontEntry, fontManager

_SMALL, _WHOLE = "DejaVu Sans Latin", "DejaVu Sans"
_FILES = {400: "DejaVuSans.ttf", 700: "DejaVuSans-Bold.ttf"}
_CHARACTERS = "".join(map(chr, range(32, 127))) + "−–—×±·…≤≥"


def families() -> list[str]:
    """The value of ``font.family``. Other characters come from the whole font."""
    return [_SMALL, _WHOLE] if _registered() else [_WHOLE]


@cache
def _registered() -> tempfile.TemporaryDirectory[str] | None:
    """The folder of the copies, which lasts as long as the process. None if none can be written."""
    options = subset.Options(legacy_kern=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    try:
        folder = tempfile.TemporaryDirectory(prefix="albench-fonts-", ignore_cleanup_errors=True)
        for name in _FILES.values():
            with subset.load_font(Path(get_data_path(), "fonts", "ttf", name), options) as font:
                subsetter = subset.Subsetter(options)
                subsetter.populate(text=_CHARACTERS)
                subsetter.subset(font)
                font.save(Path(folder.name, name))
    except OSError:
        return None
    for weight, name in _FILES.items():
        path = str(Path(folder.name, name))
        fontManager.ttflist.append(FontEntry(path, name=_SMALL, weight=weight, size="scalable"))
    return folder
