"""Fonts for whatever users type. Ours has Latin, Greek and Cyrillic; other letters come from this computer's."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from html import escape
from importlib.resources import files
from io import BytesIO
from itertools import groupby
from pathlib import Path
from unicodedata import category, name, normalize

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "OpenSans-Regular", "OpenSans-Bold"
# How the files of wide-ranging fonts begin, on Windows, macOS and Linux. Trying every font would take minutes.
_WIDE_FONTS = (
    *("segoeui.", "seguisym", "msyh.", "yugothr", "meiryo.", "malgun.", "simsun.", "msgothic", "nirmala.", "leelawui"),
    *("arial unicode", "stheiti light", "applegothic", "apple symbols"),
    *("dejavusans.", "notosans-regular", "wqy-", "droidsansfallback", "ipag", "nanumgothic.", "uming", "unifont"),
)
# Noto CJK, usual on Linux, is of a type that cannot be embedded. A PDF may name these, and leave them to its viewer.
_VIEWER_FONTS = {
    "CJK": "STSong-Light",
    "IDEOGRAPHIC": "STSong-Light",
    "FULLWIDTH": "STSong-Light",
    "HIRAGANA": "HeiseiKakuGo-W5",
    "KATAKANA": "HeiseiKakuGo-W5",
    "HANGUL": "HYGothic-Medium",
}


@cache
def own_letters() -> frozenset[str]:
    """Registers our fonts."""
    fonts = [
        TTFont(each, BytesIO(files("morphosort.resources").joinpath(f"fonts/{each}.ttf").read_bytes()))
        for each in (REGULAR, BOLD)
    ]
    for font in fonts:
        pdfmetrics.registerFont(font)
    pdfmetrics.registerFontFamily(REGULAR, REGULAR, BOLD)
    return frozenset(letter for letter in map(chr, fonts[0].face.charToGlyph) if letter.isprintable())


def markup(text: str) -> str:
    """Text for a Paragraph, each letter in a font that has it. One that none has is spelled out, never dropped."""

    def runs(line: str) -> Iterator[str]:
        for font, letters in groupby(line.expandtabs(1), _font_for):
            if font is None:
                yield "".join(f"[U+{ord(each):04X}]" for each in letters if category(each) != "Cf")
            else:
                run = escape("".join(letters))
                yield f'<font name="{font}">{run}</font>' if font else run

    return "<br/>".join("".join(runs(line)) for line in normalize("NFC", text).splitlines())


@cache
def _font_for(letter: str) -> str | None:
    """'' for our own."""
    if letter in own_letters() or category(letter) == "Zs":
        return ""
    if category(letter).startswith("C"):
        return None
    for path in _system_fonts():
        if (font := _loaded(path)) and font.face.charToGlyph.get(ord(letter)):
            return font.fontName
    viewer_font = _VIEWER_FONTS.get(name(letter, "none").replace("-", " ").split()[0])
    if viewer_font is None or ord(letter) > 0xFFFF:
        return None
    pdfmetrics.registerFont(UnicodeCIDFont(viewer_font))
    return viewer_font


@cache
def _system_fonts() -> list[Path]:
    folders = {
        "win32": [f"{os.environ.get('WINDIR', 'C:/Windows')}/Fonts", "~/AppData/Local/Microsoft/Windows/Fonts"],
        "darwin": ["/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"],
    }.get(sys.platform, ["/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"])
    found = sorted(path for each in folders for path in Path(each).expanduser().rglob("*.[tT][tT][fcFC]"))
    return [path for start in _WIDE_FONTS for path in found if path.name.lower().startswith(start)]


@cache
def _loaded(path: Path) -> TTFont | None:
    with suppress(Exception):  # A font may forbid embedding, or be of a type that reportlab cannot read.
        font = TTFont(f"System-{_system_fonts().index(path)}", path)
        pdfmetrics.registerFont(font)
        return font
    return None
