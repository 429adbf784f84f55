"""A pydicom plugin that decodes JPEG, JPEG-LS and JPEG 2000 with imagecodecs.

GDCM, which pydicom would choose if it were installed, can end the whole process on a damaged stream.
"""

from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder

LABEL = "imagecodecs"
JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
SYNTAXES = (*JPEG, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)


def is_available(syntax: str) -> bool:
    """Tell pydicom which transfer syntaxes this plugin decodes."""
    return syntax in SYNTAXES


def plugin_for(syntax: uid.UID) -> str:
    """Return the `decoding_plugin` to ask pydicom for."""
    return LABEL if syntax in SYNTAXES else "pydicom" if syntax.is_encapsulated else ""


def decode(stream: bytes, runner: DecodeRunner) -> bytes:
    # A fixed buffer keeps a damaged stream from claiming more memory than the header did.
    out: Any = bytearray(runner.rows * runner.columns * runner.samples_per_pixel * runner.bits_allocated // 8)
    colours = runner.photometric_interpretation
    if runner.transfer_syntax in JPEG:
        space = "RGB" if colours == "RGB" else None
        frame = imagecodecs.jpeg8_decode(stream, colorspace=space, outcolorspace=space, out=out)
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        frame = imagecodecs.jpegls_decode(stream, out=out)
        if runner.pixel_representation:
            # JPEG-LS knows no sign, and its precision may be wider than the stored bits.
            spare = 8 * frame.itemsize - runner.bits_stored
            frame = (frame << spare).view(f"i{frame.itemsize}") >> spare
    else:
        frame = imagecodecs.jpeg2k_decode(stream, out=out)
    if colours in ("YBR_ICT", "YBR_RCT") or (runner.transfer_syntax in JPEG and colours.startswith("YBR")):
        runner.set_option("photometric_interpretation", "RGB")
    runner.set_option("planar_configuration", 0)
    return frame.astype(f"<{frame.dtype.kind}{runner.bits_allocated // 8}").tobytes()


for _syntax in {*SYNTAXES} - {uid.JPEG2000MC, uid.JPEG2000MCLossless}:
    get_decoder(_syntax).add_plugin(LABEL, (__name__, "decode"))
