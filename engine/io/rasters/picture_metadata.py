"""The metadata of PNG, JPEG and BMP files: reading what they state of colour, and stripping what may be faulty."""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters.colour import SRGB_CHROMATICITIES, make_profile
from morphosort.engine.io.rasters.voxels import CUT_SHORT

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_USED_CHUNKS = (b"eXIf", b"pHYs", b"acTL", b"fcTL")
_START_OF_SCAN = 0xDA
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
"""JPEG's start-of-frame markers, which state the bits to a sample."""
# All that programs may add, but for JFIF, EXIF and Adobe's word on the colours.
_NOTE_MARKERS = {*range(0xE2, 0xEE), 0xEF, 0xFE}


def strip_metadata(file: BinaryIO) -> BinaryIO:
    """Return a PNG or JPEG file without its metadata, since Pillow refuses good pixels for a fault in that."""
    file.seek(0)
    start = file.read(len(_PNG))
    file.seek(0)
    if start == _PNG:
        return io.BytesIO(b"".join(_needed_png_chunks(memoryview(file.read()))))
    return io.BytesIO(b"".join(_jpeg_segments(file.read()))) if start.startswith(_JPEG) else file


def _needed_png_chunks(content: memoryview) -> Iterator[bytes | memoryview]:
    """Yield the chunks that are needed, and test their checksums, which decoding alone does not."""
    yield _PNG
    at, name = len(_PNG), b""
    while name != b"IEND":
        size, name = struct.unpack_from(">I4s", content, at) if at + 8 <= len(content) else (0, b"")
        # A chunk is its size, its name, the data and a checksum. A name with a capital first is a critical one.
        chunk = content[at : (at := at + size + 12)]
        if at > len(content):
            raise MorphosortError(CUT_SHORT)
        if name[:1].isupper() or name in _USED_CHUNKS:
            if zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
                yield chunk
            elif name[:1].isupper():
                raise ValueError("wrong checksum")


def _jpeg_segments(content: bytes) -> Iterator[bytes]:
    """Yield a JPEG file's segments, without those of notes."""
    yield _JPEG
    at = len(_JPEG)
    while at + 5 <= len(content) and content[at] == 0xFF and content[at + 1] not in (_START_OF_SCAN, 0xFF):
        marker, size, bits = struct.unpack_from(">xBHB", content, at)
        if marker in _FRAME_MARKERS and bits in range(9, 17):
            raise MorphosortError(f"it is a {bits}-bit JPEG, which cannot be read. Save it as TIFF or PNG.")
        segment = content[at : (at := at + size + 2)]
        if marker not in _NOTE_MARKERS:
            yield segment
    yield content[at:]


_ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256
"""Its chromaticities and its gamma."""
# By a cICP chunk's codes for the primaries and the curve (ITU-T H.273).
_CODED = {bytes([1, 13]): SRGB_CHROMATICITIES, bytes([12, 13]): (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)}
_UNUSABLE = b"?"
"""Stands for a profile that cannot be read, so that the colours get a notice."""
_MOST_BYTES = 2**24


def stated_colour(image: Image.Image, path: Path) -> tuple[bytes, int]:
    """Return the ICC profile and the number of significant bits. Each is empty if the file does not say."""
    if image.format not in ("PNG", "BMP"):
        return image.info.get("icc_profile") or _camera_profile(image), 0
    with path.open("rb") as file:
        if image.format == "BMP":
            return _bmp_profile(file), 0
        chunks = _png_chunks(file)
    try:
        profile = _png_profile(chunks)
    except (zlib.error, struct.error, RuntimeError, ValueError):
        profile = _UNUSABLE
    return profile, max(chunks.get(b"sBIT", b"")[:3], default=0)


def _camera_profile(image: Image.Image) -> bytes:
    """Return Adobe RGB if EXIF says so (DCF 2.0). A camera that is set to it embeds no profile."""
    try:
        index = image.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
    except (SyntaxError, ValueError, TypeError, KeyError, OSError, struct.error):
        return b""
    return make_profile(*_ADOBE_RGB) if index == "R03" else b""


def _bmp_profile(file: BinaryIO) -> bytes:
    """Return the embedded profile, which only a header of version 5 can have."""
    # After the file's 14 bytes comes a BITMAPV5HEADER of 124, whose colour space is “MBED” written backwards.
    header = file.read(138)[14:]
    if header[:4] != struct.pack("<I", 124) or header[56:60] != b"DEBM":
        return b""
    start, size = struct.unpack_from("<II", header, 112)
    file.seek(14 + start)
    return file.read(min(size, _MOST_BYTES)) or _UNUSABLE


def _png_chunks(file: BinaryIO) -> dict[bytes, bytes]:
    """Return the chunks before the pixels. Pillow never sees them, since it refuses a picture for a fault in one."""
    file.seek(8)
    chunks = {}
    while len(head := file.read(8)) == 8 and head[4:] != b"IDAT":
        chunks[head[4:]] = file.read(int.from_bytes(head[:4]) + 4)[:-4]
    return chunks


def _png_profile(chunks: dict[bytes, bytes]) -> bytes:
    """Return the profile that the chunks give, by the order of precedence in the PNG standard."""
    if coded := _CODED.get(chunks.get(b"cICP", b"")[:2]):
        return make_profile(coded, None)
    if b"iCCP" in chunks:
        return zlib.decompressobj().decompress(chunks[b"iCCP"].partition(b"\0")[2][1:], _MOST_BYTES) or _UNUSABLE
    if b"cICP" in chunks:
        return _UNUSABLE
    if b"sRGB" in chunks or not {b"cHRM", b"gAMA"} & chunks.keys():
        return b""
    points = [each / 1e5 for each in struct.unpack(">8I", chunks[b"cHRM"])] if b"cHRM" in chunks else None
    gamma = 1e5 / stored if (stored := int.from_bytes(chunks.get(b"gAMA", b""))) else 2.2
    # Programs write a gamma of 2.2 for sRGB.
    return make_profile(points or SRGB_CHROMATICITIES, None if abs(gamma - 2.2) < 0.03 else gamma)
