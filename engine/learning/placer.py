"""What was learned about placing points on photos, in the form in which a model keeps it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from morphosort.engine.core.arrays import Arrays
from morphosort.engine.core.problems import Problem, count_of

FEWEST_DIGITISED = 3
"""With fewer, leaving one out says too little about the error."""
MOST_TRUSTED_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class TaughtPlacer:
    arrays: Arrays
    digitised: int
    """How many photos taught it."""
    error: float | None
    """The mean distance from a person's points on photos that were left out, as a share of the specimen's length."""
    suspects: tuple[str, ...] = ()
    """The names of the digitised photos that disagree with the others."""

    @property
    def trusted(self) -> bool:
        return self.error is not None and self.error <= MOST_TRUSTED_ERROR and self.digitised >= FEWEST_DIGITISED

    @cached_property
    def identity(self) -> str:
        content = (self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(b"".join([*content, repr(self.trusted).encode()])).hexdigest()

    @property
    def verdict(self) -> str:
        photos = count_of(self.digitised, "digitised photo")
        more = f"check every point, or digitise {FEWEST_DIGITISED} or more."
        if self.error is None:
            return f"The error cannot be judged from {photos}: {more}"
        stated = (
            f"Expected error: {self.error:.{1 if self.error >= 0.01 else 2}%} of the specimen's length, from {photos}."
        )
        if self.digitised < FEWEST_DIGITISED:
            return f"{stated} That is too few to trust: {more}"
        return stated if self.trusted else f"{stated} That is too large to trust: check every point."

    @property
    def problems(self) -> list[Problem]:
        message = "The landmarks of these digitised photos disagree with the others'. Check their places and order."
        return [
            *([] if self.trusted else [Problem("placing-untrusted", self.verdict)]),
            *([Problem("placing-suspect", message, self.suspects)] if self.suspects else []),
        ]
