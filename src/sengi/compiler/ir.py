"""Writing LLVM IR as text. An operand is a string: a register such as `%7`, or a literal."""

from __future__ import annotations

import re
import struct

from sengi.memory import PADDING

TYPES: dict[type, str] = {int: "i64", float: "double", bool: "i1"}

# Raw memory, struct fields and program variables never overlap. Saying so keeps the latter two in registers.
RAW, FIELD, VARIABLE = "!tbaa !4", "!tbaa !5", "!tbaa !6"
_METADATA = """
!0 = !{!"sengi"}
!1 = !{!"raw", !0, i64 0}
!2 = !{!"field", !0, i64 0}
!3 = !{!"variable", !0, i64 0}
!4 = !{!1, !1, i64 0}
!5 = !{!2, !2, i64 0}
!6 = !{!3, !3, i64 0}
!7 = !{!"branch_weights", i32 1, i32 2000}
!8 = !{!"branch_weights", i32 2000, i32 1}
"""


def literal(value: float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str((value + (1 << 63)) % (1 << 64) - (1 << 63))
    return "0x" + struct.pack(">d", value).hex().upper()


class Block:
    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[str] = []


class Function:
    """A function being written. `block` is where instructions go."""

    def __init__(self, name: str, parameter_types: list[str], attributes: str = "", exported: bool = False) -> None:
        self.name = name
        self.parameters = [f"%p{number}" for number in range(len(parameter_types))]
        self.return_type = "void"
        self._head = ", ".join(f"{kind} {name}" for kind, name in zip(parameter_types, self.parameters, strict=True))
        self._attributes = attributes
        self._exported = exported
        self._blocks: list[Block] = []
        self._registers = 0
        self.block = self.new_block()

    def new_block(self) -> Block:
        self._blocks.append(Block(f"b{len(self._blocks)}"))
        return self._blocks[-1]

    def new_register(self) -> str:
        self._registers += 1
        return f"%r{self._registers}"

    def emit(self, instruction: str) -> str:
        """Add an instruction that gives a value, and return its register."""
        register = self.new_register()
        self.block.lines.append(f"{register} = {instruction}")
        return register

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def jump(self, target: Block) -> None:
        self.do(f"br label %{target.label}")

    def branch(self, condition: str, likely: bool | None = None) -> tuple[Block, Block]:
        yes, no = self.new_block(), self.new_block()
        weights = "" if likely is None else f", !prof !{8 if likely else 7}"
        self.do(f"br i1 {condition}, label %{yes.label}, label %{no.label}{weights}")
        return yes, no

    def switch(self, word: str, targets: dict[int, Block]) -> None:
        """Jump by a word that is surely one of the keys."""
        (_, first), *others = targets.items()
        cases = " ".join(f"i64 {value}, label %{block.label}" for value, block in others)
        self.do(f"switch i64 {word}, label %{first.label} [{cases}]")

    def stack_space(self, size: int) -> str:
        register = self.new_register()
        self._blocks[0].lines.insert(0, f"{register} = alloca [{size} x i8], align 16")
        return self.emit(f"ptrtoint ptr {register} to i64")

    def pointer(self, address: str) -> str:
        return self.emit(f"inttoptr i64 {address} to ptr")

    @property
    def size(self) -> int:
        return self._registers

    def __str__(self) -> str:
        body = "".join(f"{block.label}:\n  " + "\n  ".join(block.lines) + "\n" for block in self._blocks)
        linkage = "" if self._exported else "internal "
        head = f"define {linkage}{self.return_type} @{self.name}({self._head})"
        return f"{head} nounwind mustprogress {self._attributes} {{\n{body}}}"


class Module:
    def __init__(self) -> None:
        self.functions: list[Function] = []
        self._globals: dict[object, str] = {}
        self._definitions: list[str] = []
        self.imports: set[str] = set()

    def constant(self, data: bytes) -> str:
        """The address of read-only bytes, padded like any buffer."""
        text = "\\" + (data + bytes(PADDING)).hex("\\")
        name = self._global(data, f'private constant [{len(data) + PADDING} x i8] c"{text}", align 16')
        return f"ptrtoint (ptr {name} to i64)"

    def variable(self, key: str, words: int = 1) -> str:
        """A pointer to writable words that start as zero."""
        return self._global(key, f"internal global [{words} x i64] zeroinitializer, align 16")

    def declare(self, signature: str) -> None:
        if (line := f"declare {signature}") not in self._definitions:
            self._definitions.append(line)
            self.imports.update(re.findall(r"@(\w+)\(", signature))

    def _global(self, key: object, definition: str) -> str:
        if key not in self._globals:
            self._globals[key] = f"@g{len(self._globals)}"
            self._definitions.append(f"{self._globals[key]} = {definition}")
        return self._globals[key]

    def __str__(self) -> str:
        return "\n".join([*self._definitions, *map(str, self.functions), _METADATA])
