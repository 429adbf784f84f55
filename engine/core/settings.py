"""The description of a setting, which drives the form, `--set`, range checks and tuning."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError

Value: TypeAlias = int | float | str
Settings: TypeAlias = dict[str, Value]

YES_NO = ("no", "yes")


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    help: str
    default: Value
    """Its type is the setting's type."""
    unit: str = ""
    choices: tuple[str, ...] = ()
    minimum: float = 0
    maximum: float = math.inf
    search: tuple[Value, ...] = ()
    """The values that tuning tries. Ties go to the earlier one."""
    search_unit: Callable[[Array], float] | None = None
    """Where given, `search` and `default` are multiples of this measure of the training descriptors."""
    in_words: Callable[[Value], str] | None = None
    """A value as a plain phrase, such as “whole picture”."""
    optional: bool = False
    """It is left out of a model's settings unless it was fixed or proposed."""
    listed: bool = True
    """Whether the form lists it. One that has a control of its own is not."""
    needs: str = ""
    """Another setting, while which is 0 this one has no effect, so that a change of it describes nothing anew."""

    def checked(self, value: Value) -> Value:
        """Return a number or typed text as this setting's type, or refuse it."""
        text = str(value).strip().lower()
        if self.choices:
            if self.choices == YES_NO:
                text = {"true": "yes", "1": "yes", "false": "no", "0": "no"}.get(text, text)
            if text not in self.choices:
                raise MorphosortError(f"{self.label} must be one of {', '.join(self.choices)}, not “{value}”.")
            return text
        if isinstance(self.default, str):
            return str(value).strip()
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise MorphosortError(f"{self.label} must be a number, with a point for decimals, not “{value}”.")
        if isinstance(self.default, int) and not number.is_integer():
            raise MorphosortError(f"{self.label} must be a whole number, not {value}.")
        if not self.minimum <= number <= self.maximum:
            upper = "" if self.maximum == math.inf else f" and at most {self.maximum:g}"
            raise MorphosortError(f"{self.label} must be at least {self.minimum:g}{upper}, not {value}.")
        return int(number) if isinstance(self.default, int) else number


def format_value(value: Value) -> str:
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 1e4 else str(value)
