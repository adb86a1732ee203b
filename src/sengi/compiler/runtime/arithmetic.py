"""Python's numbers. An integer that leaves 64 bits bails out."""

from typing import Any

from sengi.compiler.primitives import Bail, method, refuse, replaces
from sengi.compiler.words import (
    below,
    choose,
    difference_overflows,
    function,
    leading_zeros,
    product_overflows,
    shift_signed,
    sum_overflows,
    to_float,
    truncate,
)

IS_NATIVE = True

INFINITY = float("inf")
_SMALLEST = -(1 << 63)
_EXACT = 1 << 53

magnitude = function("llvm.fabs.f64", [float], float)
_floor = function("llvm.floor.f64", [float], float)
_ceiling = function("llvm.ceil.f64", [float], float)
_nearest = function("llvm.rint.f64", [float], float)
_root = function("llvm.sqrt.f64", [float], float)
_with_sign = function("llvm.copysign.f64", [float, float], float)
_remainder = function("fmod", [float, float], float)
_power = function("pow", [float, float], float)


def is_number(value: Any) -> bool:
    return type(value) in (int, float, bool)


def whole(number: int) -> int:
    """An `int` for an `int` or a `bool`."""
    return number


def real(number: Any) -> Any:
    return number if type(number) is float else to_float(whole(number))


def exactly_real(number: Any) -> Any:
    if type(number) is not float and not below(whole(number) + _EXACT, 2 * _EXACT):
        raise Bail
    return real(number)


def is_finite(number: float) -> bool:
    return bool(magnitude(number) < INFINITY)


def truncated(number: float) -> int:
    if not magnitude(number) < 2.0**63:
        raise Bail
    return truncate(number)


def _has_float(left: Any, right: Any) -> bool:
    return type(left) is float or type(right) is float


def divisor(number: Any) -> Any:
    if not number:
        raise ZeroDivisionError
    return number


def neg(number: Any) -> Any:
    return -number if type(number) is float else sub(0, whole(number))


def pos(number: Any) -> Any:
    return number if type(number) is float else whole(number)


def invert(number: Any) -> int:
    if type(number) is not int:
        refuse("~ is compiled for an int")
    return ~whole(number)


def add(left: Any, right: Any) -> Any:
    if _has_float(left, right):
        return real(left) + real(right)
    if sum_overflows(left, right):
        raise Bail
    return whole(left) + whole(right)


def sub(left: Any, right: Any) -> Any:
    if _has_float(left, right):
        return real(left) - real(right)
    if difference_overflows(left, right):
        raise Bail
    return whole(left) - whole(right)


def mul(left: Any, right: Any) -> Any:
    if _has_float(left, right):
        return real(left) * real(right)
    if product_overflows(left, right):
        raise Bail
    return whole(left) * whole(right)


def truediv(left: Any, right: Any) -> Any:
    if _has_float(left, right):
        return real(left) / divisor(real(right))
    return exactly_real(left) / divisor(exactly_real(right))


@replaces("builtins.divmod")
def divide(left: Any, right: Any, /) -> tuple[Any, Any]:
    if _has_float(left, right):
        return _divide_floats(real(left), divisor(real(right)))
    return _divide_words(left, right)


def _divide_words(left: int, right: int) -> tuple[int, int]:
    if left == _SMALLEST:
        raise Bail
    quotient, rest = left // divisor(right), left % right
    is_short = (rest != 0) & ((rest ^ right) < 0)
    return quotient - whole(is_short), rest + choose(is_short, right, 0)


def _divide_floats(left: float, right: float) -> tuple[float, float]:
    rest = _remainder(left, right)
    exact = (left - rest) / right
    if not rest:
        rest = _with_sign(0.0, right)
    elif (right < 0.0) != (rest < 0.0):
        rest += right
        exact -= 1.0
    if not exact:
        return _with_sign(0.0, left / right), rest
    quotient = _floor(exact)
    return quotient + 1.0 if exact - quotient > 0.5 else quotient, rest


def floordiv(left: Any, right: Any) -> Any:
    return divide(left, right)[0]


def mod(left: Any, right: Any) -> Any:
    return divide(left, right)[1]


@replaces("builtins.pow")
def power(base: Any, exponent: Any, /) -> Any:
    if _has_float(base, exponent):
        return float_power(base, exponent)
    if exponent < 0 or exponent > 64:
        raise Bail
    result, left = 1, whole(exponent)
    while left:
        result = mul(result, base)
        left -= 1
    return result


@replaces("math.pow")
def float_power(base: Any, exponent: Any, /) -> Any:
    result = _power(real(base), real(exponent))
    if not is_finite(result) or not is_finite(real(base)) or not is_finite(real(exponent)):
        raise Bail
    return result


def lshift(left: int, right: int) -> int:
    if not below(right, 63) or shift_signed(left << right, right) != left:
        raise Bail
    return left << right


def rshift(left: int, right: int) -> int:
    if right < 0:
        raise ValueError
    return shift_signed(left, choose(right < 63, right, 63))


def _bits(number: Any) -> Any:
    if type(number) is float:
        raise TypeError
    return number


def and_(left: Any, right: Any) -> Any:
    return _bits(left) & _bits(right)


def or_(left: Any, right: Any) -> Any:
    return _bits(left) | _bits(right)


def xor(left: Any, right: Any) -> Any:
    return _bits(left) ^ _bits(right)


def matmul(left: Any, right: Any) -> Any:
    raise TypeError


OPERATORS = {
    **{one.__name__.rstrip("_"): one for one in (add, sub, mul, truediv, floordiv, mod, and_, or_, xor, matmul)},
    **{"pow": power, "lshift": lshift, "rshift": rshift},
}


@replaces("builtins.abs")
def absolute(number: Any, /) -> Any:
    if type(number) is float:
        return magnitude(number)
    return neg(number) if whole(number) < 0 else whole(number)


def rounded(number: Any) -> Any:
    return truncated(_nearest(number)) if type(number) is float else whole(number)


@replaces("math.floor")
def floor(number: Any, /) -> int:
    return truncated(_floor(number)) if type(number) is float else whole(number)


@replaces("math.ceil")
def ceil(number: Any, /) -> int:
    return truncated(_ceiling(number)) if type(number) is float else whole(number)


@replaces("math.trunc")
def trunc(number: Any, /) -> int:
    return truncated(number) if type(number) is float else whole(number)


@replaces("math.fabs")
def fabs(number: Any, /) -> Any:
    return magnitude(real(number))


@replaces("math.sqrt")
def sqrt(number: Any, /) -> Any:
    if real(number) < 0.0:
        raise ValueError
    return _root(real(number))


@replaces("math.isnan")
def isnan(number: Any, /) -> Any:
    return real(number) != real(number)


@replaces("math.isinf")
def isinf(number: Any, /) -> Any:
    return magnitude(real(number)) == INFINITY


@replaces("math.isfinite")
def isfinite(number: Any, /) -> bool:
    return is_finite(real(number))


@replaces("math.radians")
def radians(number: Any, /) -> Any:
    return real(number) * (3.141592653589793 / 180.0)


@method(int)
def bit_length(number: int) -> int:
    return 64 - leading_zeros(choose(number < 0, -number, number))


@method(float)
def is_integer(number: float) -> Any:
    return is_finite(number) and _floor(number) == number
