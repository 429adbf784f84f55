"""Files as arrays, without keeping them open.

Python's own mapping holds a file descriptor for as long as the array lives, and macOS allows a program 256.
"""

import ctypes
import mmap
import os
import sys
import weakref
from typing import IO

import numpy as np

from morphosort.engine.core.arrays import Array


def mapped_bytes(file: IO[bytes], length: int, *, writable: bool = False) -> Array:
    """The first `length` bytes. The file may be closed afterwards."""
    if sys.platform == "win32":  # Its handles do not run out.
        return np.memmap(file, np.uint8, "r+" if writable else "r", shape=length)
    library = ctypes.CDLL(None, use_errno=True)
    library.mmap.restype = ctypes.c_ssize_t
    library.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
    library.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
    protection = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
    address = library.mmap(None, length, protection, mmap.MAP_SHARED, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    memory = (ctypes.c_char * length).from_address(address)
    weakref.finalize(memory, library.munmap, address, length).atexit = False
    view = memoryview(memory)
    return np.frombuffer(view if writable else view.toreadonly(), np.uint8)
