"""Functions of numbers that the C library works out, or CPython."""

from typing import Any

from sengi.compiler.primitives import replaces
from sengi.compiler.runtime.arithmetic import divisor, is_finite, real
from sengi.compiler.runtime.asking import ask
from sengi.compiler.words import function

IS_NATIVE = True

_logarithm = function("log", [float], float)


@replaces("math.log")
def log(number: Any, /, *base: Any) -> Any:
    result = _from_library(_logarithm, "math.log", number)
    if len(base) > 1:
        raise TypeError
    return result / divisor(_from_library(_logarithm, "math.log", base[0])) if base else result


def _from_library(compute: Any, name: str, number: Any) -> Any:
    result = compute(real(number))
    return result if is_finite(result) and is_finite(real(number)) else ask(("float",), name, number)


def _register(name: str) -> None:
    compute = function(name.removeprefix("math."), [float], float)

    @replaces(name)
    def of_one_number(number: Any, /) -> Any:
        return _from_library(compute, name, number)


def _register_asked(name: str, kind: str) -> None:
    @replaces(name)
    def asked(*numbers: Any) -> Any:
        return ask((kind,), name, *numbers)


for _name in ("exp", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "tanh"):
    _register(f"math.{_name}")
for _name in ("atan2", "hypot", "degrees", "log1p", "fmod", "copysign", "erf"):
    _register_asked(f"math.{_name}", "float")
for _name in ("gcd", "isqrt", "comb", "factorial"):
    _register_asked(f"math.{_name}", "int")
_register_asked("zlib.crc32", "int")
