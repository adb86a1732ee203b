"""Functions of the run-time library that are compiled once, and called."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sengi.compiler import ir
from sengi.compiler.front.flow import Handler, Join
from sengi.compiler.front.outside import Outside
from sengi.compiler.guards import Roots
from sengi.compiler.values import NONE, Composite, Known, PathEnded, Value, scalar_kinds, with_registers


class _Routine(NamedTuple):
    """It returns a status, and then the registers of its result. Status `n` above 0 raises the `n`th error."""

    function: ir.Function
    result: Value | None
    errors: list[type[BaseException]]


class Routines(Outside):
    def __init__(self, hints: dict[Hashable, Any], roots: Roots, varying: Collection[str]) -> None:
        super().__init__(hints, roots, varying)
        self._routines: dict[Hashable, _Routine] = {}

    def call_routine(self, source: Any, args: Sequence[Value], body: Callable[[Sequence[Value]], Value]) -> Value:
        shapes = [arg if isinstance(arg, Known) and type(arg.value) is not int else self.loosen(arg) for arg in args]
        shape = Composite(tuple, shapes)
        if (key := (source, self.key(shape))) not in self._routines:
            self._routines[key] = self._define(
                f"{source.__name__}.{len(self.module.functions)}", source.routine, shape, body
            )
        function, result, errors = self._routines[key]
        operands = zip(scalar_kinds(shape), self.registers(Composite(tuple, args), shape), strict=True)
        listed = ", ".join(f"{ir.TYPES[kind]} {operand}" for kind, operand in operands)
        returned = self.function.emit(f"call {function.return_type} @{function.name}({listed})")
        status, *registers = (
            self.function.emit(f"extractvalue {function.return_type} {returned}, {place}")
            for place in range(1 + len(list(scalar_kinds(result or NONE))))
        )
        for number, error in enumerate(errors, 1):
            failed, rest = self.function.branch(self.function.emit(f"icmp eq i64 {status}, {number}"), likely=False)
            self.function.block = failed
            self.attempt(partial(self.fail, error))
            self.function.block = rest
        return with_registers(result, iter(registers)) if result else self.never()

    def _define(self, name: str, attributes: str, shape: Value, body: Callable[[Sequence[Value]], Value]) -> _Routine:
        caller = self.function, self.names, self.frame.handlers
        function = self.function = ir.Function(name, [ir.TYPES[kind] for kind in scalar_kinds(shape)], attributes)
        self.module.functions.append(function)
        self.names = {}
        returns = self.join()
        raised: dict[type[BaseException], Join] = {}
        self.frame.handlers = [Handler(lambda _: True, lambda error: raised.setdefault(error, returns.sibling()))]
        arguments = with_registers(shape, iter(function.parameters))
        assert isinstance(arguments, Composite)
        returns.path(lambda: body(arguments.parts))
        try:
            result: Value | None = returns.resume()
        except PathEnded:
            result = None
        types = ["i64", *(ir.TYPES[kind] for kind in scalar_kinds(result or NONE))]
        function.return_type = f"{{{', '.join(types)}}}"
        if result:
            self._return(types, ["0", *self.registers(result, result)])
        for number, join in enumerate(raised.values(), 1):
            join.resume()
            self._return(types, [str(number)])
        self.function, self.names, self.frame.handlers = caller
        return _Routine(function, result, list(raised))

    def _return(self, types: Sequence[str], operands: Sequence[str]) -> None:
        whole, packed = self.function.return_type, "zeroinitializer"
        for place, (kind, operand) in enumerate(zip(types, operands, strict=False)):
            packed = self.function.emit(f"insertvalue {whole} {packed}, {kind} {operand}, {place}")
        self.function.do(f"ret {whole} {packed}")
