"""What an entry point does before, between and after the calls of users' code."""

from sengi.compiler.primitives import get, put
from sengi.compiler.runtime.asking import ANSWERER, ASKED, MEMO
from sengi.compiler.runtime.memory import LIMIT, SEED, SLOTS, TOP
from sengi.compiler.state import RunState

IS_NATIVE = True


def enter(state: RunState) -> None:
    put(SLOTS, state.slots)
    put(SEED, state.seed)
    put(LIMIT, state.arena_end)
    put(ANSWERER, state.answerer)
    put(MEMO, state.memo)
    put(ASKED, 0)


def empty_arena(state: RunState) -> None:
    put(TOP, state.arena)


def leave(state: RunState) -> None:
    state.asked = get(ASKED)
