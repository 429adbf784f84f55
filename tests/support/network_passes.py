"""Running a network once for each input, since many tests show it the same pictures."""

import hashlib
import threading
from unittest import mock

from cachetools import LRUCache, cached

import morphosort.engine  # noqa: F401  It switches the runtime's telemetry off.

_MOST_BYTES = 2**29


def _key(session, names, inputs):
    hashes = ((name, each.shape, each.dtype, hashlib.sha1(each.tobytes()).digest()) for name, each in inputs.items())
    return session, str(names), *hashes


def remembering_passes():
    """Return a context in which a pass that has been run before gives a copy of its result."""
    from onnxruntime import InferenceSession

    results = LRUCache(_MOST_BYTES, lambda outputs: sum(each.nbytes for each in outputs))
    run = cached(results, _key, threading.Lock())(InferenceSession.run)
    return mock.patch.object(InferenceSession, "run", lambda *given: [each.copy() for each in run(*given)])
