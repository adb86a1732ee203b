"""What may be done to a key's values before the reducer sees them."""

from __future__ import annotations

from typing import NamedTuple

Term = tuple[str, int]
"""One of count, sum, min and max, and the field that it is taken over."""


class Fold(NamedTuple):
    """A partial result is one number if there is one term, and otherwise a tuple of them."""

    terms: tuple[Term, ...] = ()
    width: int = 0
    """How many fields each value has, or 0 if it is a bare number."""
    drops_repeats: bool = False
    """With no terms: whether the reducer only takes the set of its values."""
    takes_floats: bool = False
    """Whether the terms may be over floats too, so long as no sum of them is ever rounded."""


NO_FOLD = Fold()
SUM = Fold((("sum", 0),))
