"""Running a network once for each input, since many tests show it the same pictures."""

import hashlib
import threading
from unittest import mock
from weakref import WeakKeyDictionary

from cachetools import LRUCache, cached

import morphosort.engine  # noqa: F401  It switches the runtime's telemetry off.

_MOST_BYTES = 2**28
"""For each graph, so that one with large results does not push out the others'."""


def _key(session, names, inputs):
    hashes = ((name, each.shape, each.dtype, hashlib.sha1(each.ravel()).digest()) for name, each in inputs.items())
    return str(names), *hashes


def remembering_passes():
    """Return a context in which a pass that has been run before gives a copy of its result."""
    from onnxruntime import InferenceSession

    real, remembering = InferenceSession.run, WeakKeyDictionary()

    def run(session, names, inputs):
        if session not in remembering:
            results = LRUCache(_MOST_BYTES, lambda outputs: sum(each.nbytes for each in outputs))
            remembering[session] = cached(results, _key, threading.Lock())(real)
        return [each.copy() for each in remembering[session](session, names, inputs)]

    return mock.patch.object(InferenceSession, "run", run)
