"""Reading objects outside the function. The code may rely on what was read, because a guard records it."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any

from sengi.compiler import ir
from sengi.compiler.front.flow import Flow
from sengi.compiler.guards import MISSING, Guard, Recipe, Roots, fingerprint, is_constant
from sengi.compiler.primitives import get
from sengi.compiler.program import SLOT_WORDS, fits_slot
from sengi.compiler.purity import is_plain
from sengi.compiler.runtime.memory import SLOTS
from sengi.compiler.runtime.text import Bytes, Text
from sengi.compiler.values import Composite, Known, Origin, Scalar, Unsupported, Value
from sengi.compiler.words import from_bits

_MOST_SLOTS = 128


class Outside(Flow):
    def __init__(self, hints: dict[Hashable, Any], roots: Roots, varying: Collection[str]) -> None:
        super().__init__(hints)
        self.guards: dict[str, Guard] = {}
        self.slots: list[Recipe] = []
        self._roots = roots
        self._varying = varying
        self._seen: dict[str, Any] = {}

    def root(self, name: str) -> Value:
        return self._read(Recipe.root(name), False)

    def can_derive(self, values: Sequence[Value]) -> bool:
        return all(isinstance(value, Known) or value.origin for value in values)

    def can_record(self, values: Sequence[Value]) -> bool:
        """Whether a recipe could say how to get them again. A list that the function made has no recipe."""
        made_here = [value for value in values if not value.origin]
        return len(made_here) == len(values) or all(map(_survives_pickling, self.samples(made_here)))

    def samples(self, values: Sequence[Value]) -> list[Any]:
        return [value.origin.sample if value.origin else self.constant(value) for value in values]

    def derive(self, function: Callable[..., Any], args: Sequence[Value], varies: bool | None = None) -> Value:
        """The result of a pure function of values that do not depend on the record. `MISSING` if it raises.

        Unless `varies` says otherwise, the result differs from task to task if an argument does.
        """
        samples = self.samples(args)
        is_per_task = any(arg.origin and arg.origin.varies for arg in args)
        varies = is_per_task if varies is None else varies
        if not varies and not is_per_task and all(not arg.origin or is_constant(arg.origin.sample) for arg in args):
            try:
                return Known(function(*samples))
            except Exception:
                return Known(MISSING)
        recipe = Recipe(
            function, *(arg.origin.recipe if arg.origin else sample for arg, sample in zip(args, samples, strict=True))
        )
        return self._read(recipe, varies)

    def compute(self, function: Callable[..., Any], args: Sequence[Value]) -> Value | None:
        """Do an operation on plain data now, if it does not depend on the record, is cheap, and succeeds."""
        if not self.can_derive(args):
            return None
        samples = self.samples(args)
        if not self.frame.is_native or any(arg.origin for arg in args):
            if not all(map(is_plain, samples)) or _may_be_huge(function, samples):
                return None
            if function is operator.getitem and isinstance(samples[0], dict) and type(samples[0]) is not dict:
                return None  # a defaultdict would grow
        if not self.can_record(args):
            return None
        result = self.derive(function, args)
        if isinstance(result, Known) and (result.value is MISSING or isinstance(result.value, Iterator | re.Match)):
            return None
        return result

    def _read(self, recipe: Recipe, varies: bool) -> Value:
        try:
            sample = recipe.follow(self._roots, self._seen)
        except Exception:
            sample = MISSING
        kind = type(sample)
        in_slot = fits_slot(sample)
        varies = varies or (in_slot and recipe.key in self._varying)
        self.guards.setdefault(recipe.key, Guard(recipe, fingerprint(kind if varies else sample), varies))
        value: Value = self._slot(recipe, kind) if varies and in_slot else Known(sample)
        value.origin = Origin(recipe, sample, varies and sample is not None)
        return value

    def _slot(self, recipe: Recipe, kind: type) -> Value:
        keys = [slot.key for slot in self.slots]
        if recipe.key not in keys:
            if len(keys) == _MOST_SLOTS:
                raise Unsupported("too many tables and per-task values")
            self.slots.append(recipe)
        first = SLOT_WORDS * [*keys, recipe.key].index(recipe.key)
        base = self.operand(get.lower(self, Known(SLOTS)), int)
        words = [
            self.function.emit(f"load i64, ptr {self.word(base, first + word)}, {ir.FIELD}")
            for word in range(SLOT_WORDS)
        ]
        if kind in (int, float):
            return Scalar(int, words[0]) if kind is int else from_bits.lower(self, Scalar(int, words[0]))  # type: ignore[attr-defined]
        flag = Scalar(bool, self.function.emit(f"icmp ne i64 {words[0 if kind is bool else 2]}, 0"))
        if kind is bool:
            return flag
        return Composite(Text if kind is str else Bytes, [Scalar(int, words[0]), Scalar(int, words[1]), flag])


def _survives_pickling(literal: Any) -> bool:
    return is_plain(literal) or isinstance(literal, type)


def _may_be_huge(function: Any, args: Sequence[Any]) -> bool:
    grows = function in (operator.pow, operator.lshift, operator.mul, math.factorial, math.comb, math.perm)
    if function is operator.mul and all(isinstance(arg, int | float) for arg in args):
        return False
    return grows and any(
        isinstance(arg, int) and arg > 4096 for arg in args[function is not operator.mul and len(args) > 1 :]
    )
