"""Filing staged pairs in a hash table of keys: each value is folded into its entry, or added to a log.

The roots are the fields of `table.Filing`.
"""

from collections.abc import Iterator

from sengi.compiler.primitives import Bail, Record, cold, root, stack_space
from sengi.compiler.runtime.memory import copy, first_words, hash_bytes, mix, mix_with, same_bytes, seeds_of
from sengi.compiler.words import (
    call_at,
    choose,
    larger,
    load8,
    load32,
    load64,
    load_signed32,
    move,
    prefetch,
    store32,
    store64,
)
from sengi.shuffle.native import states
from sengi.shuffle.native.kernels.encoding import put_small_key
from sengi.shuffle.native.kernels.partials import fold, numbers_in, start
from sengi.shuffle.native.kernels.repeats import without_repeats
from sengi.shuffle.native.states import (
    CHARACTERS,
    INLINE_KEY,
    KEY_SIZE,
    LABEL,
    LOG_HEADER,
    PAIR_HEADER,
    SMALL,
    SMALL_KEY_SIZE,
    WORDS,
    Intake,
    Table,
)
from sengi.shuffle.runs import EXACT_MAGNITUDE

IS_NATIVE = True

_NOTE_SIZE = 32  # a key's first two words, where its search starts, and its pair
_NOTES_SIZE = 32 * _NOTE_SIZE  # a pair is filed so many pairs after its entry was asked for from memory


class _Index(Record):
    """What stays the same while pairs are taken in."""

    entries: int
    mask: int
    seeds: tuple[int, int]

    def home(self, hashed: int) -> int:
        return self.entries + (hashed & self.mask) * entry_size()


def _index_of(table: Table) -> _Index:
    return _Index(table.entries, table.capacity - 1, seeds_of(table.seed))


def entry_size() -> int:
    return states.entry_size(len(root("terms")))


def filled_entries(entry: int, capacity: int) -> Iterator[int]:
    end = entry + capacity * entry_size()
    while entry < end:
        if load32(entry + KEY_SIZE):
            yield entry
        entry += entry_size()


def absorb(table: Table) -> int:
    """Returns 0 if a value cannot be folded. The caller has made room for every key to be new."""
    at, notes = table.pairs, stack_space(_NOTES_SIZE)
    if root("drops_repeats"):
        table.pairs_end = without_repeats(at, table.pairs_end, table.recent_pairs, table.seed)
    table.largest_batch = larger(table.largest_batch, table.pairs_end - at)
    end, index, seen, filed = table.pairs_end, _index_of(table), 0, 0
    try:
        while at < end or filed < seen:
            if at < end and not _is_small(at):
                following = at + PAIR_HEADER + load32(at) + load32(at + 4)
                _look_ahead(index, at, notes + (seen & _NOTES_SIZE - 1))
                at, seen = following, seen + _NOTE_SIZE
                if seen - filed < _NOTES_SIZE:
                    continue
            elif filed == seen:
                at = _fold_small_pairs(table, at) if _takes_small_pairs() else end
                continue
            _file(table, notes + (filed & _NOTES_SIZE - 1))
            filed += _NOTE_SIZE
        if table.magnitude >= EXACT_MAGNITUDE:
            raise Bail
    except Bail:
        table.has_failed = 1
    return 1 - table.has_failed


def offer(address: int, pairs: int, size: int, count: int) -> bool:
    """How another program passes staged pairs to the intake at `address`. If this fails, CPython must pass them."""
    intake = Intake(address)
    if size > intake.allowance or intake.count + count > intake.most_keys:
        return False
    intake.pairs, intake.pairs_end, intake.allowance = pairs, pairs + size, intake.allowance - size
    return call_at(intake.absorb, address) != 0


def _takes_small_pairs() -> bool:
    return bool(root("terms")) and not root("width") and not root("floats")


def _is_small(pair: int) -> bool:
    return _takes_small_pairs() and load32(pair) >= SMALL


def _file(table: Table, note: int) -> None:
    pair = load64(note + 24)
    entry = _entry_for(table, pair, load64(note), load64(note + 8), load64(note + 16))
    if root("terms"):
        _note_task(table, entry)
        fold(table, entry, numbers_in(pair + PAIR_HEADER + load32(pair)))
    else:
        _log(table, entry, pair + PAIR_HEADER + load32(pair), load32(pair + 4))


def _look_ahead(index: _Index, pair: int, note: int) -> None:
    key, size = pair + PAIR_HEADER, load32(pair)
    if size <= INLINE_KEY:
        first, second = first_words(key, size, 2)
        entry = index.home(mix_with(first, second, index.seeds))
    else:
        first, second = hash_bytes(key, size, index.seeds[0]), 0
        entry = index.home(first)
    prefetch(entry)
    for place, word in ((0, first), (8, second), (16, entry), (24, pair)):
        store64(note + place, word)


def _following(table: Table, entry: int) -> int:
    entry += entry_size()
    return choose(entry == table.entries + table.capacity * entry_size(), table.entries, entry)


def _entry_for(table: Table, pair: int, first: int, second: int, entry: int) -> int:
    key, size = pair + PAIR_HEADER, load32(pair)
    while True:
        if (load64(entry) ^ first) | (load32(entry + KEY_SIZE) ^ size) == 0:
            if load64(entry + 8) == second if size <= INLINE_KEY else same_bytes(load64(entry + 8), key, size):
                return entry
        elif not load32(entry + KEY_SIZE):
            break
        entry = _following(table, entry)
    if size > INLINE_KEY:
        second = table.long_keys
        copy(second, key, size)
        table.long_keys += size
    store64(entry, first)
    store64(entry + 8, second)
    store64(entry + KEY_SIZE, size if root("by_task") else table.count << 32 | size)
    table.count += 1
    table.small_keys += choose(size <= SMALL_KEY_SIZE, 1, 0)
    start(entry)
    return entry


def _fold_small_pairs(table: Table, at: int) -> int:
    end, known, task = table.pairs_end, table.small_entries, table.task
    while at < end and load32(at) >= SMALL:
        entry = load64(known + 8 * (load32(at) - SMALL))
        if not entry or (root("by_task") and load32(entry + LABEL) != task):
            if not root("by_task") and load32(at) == CHARACTERS:
                at = _fold_characters(table, at + PAIR_HEADER, at + PAIR_HEADER + load32(at + 4))
                continue
            entry = _small_entry(table, load32(at) - SMALL)
        fold(table, entry, (load_signed32(at + 4),))
        at += PAIR_HEADER
    return at


def _fold_characters(table: Table, start: int, end: int) -> int:
    known = table.small_entries
    for at in range(start, end):
        code = 1 << 16 | load8(at)
        fold(table, load64(known + 8 * code) or _small_entry(table, code), (1,))
    return end


@cold
def _small_entry(table: Table, code: int) -> int:
    pair, note = stack_space(128), stack_space(_NOTE_SIZE)
    store32(pair, put_small_key(pair + PAIR_HEADER, code) - pair - PAIR_HEADER)
    _look_ahead(_index_of(table), pair, note)
    entry = _entry_for(table, pair, load64(note), load64(note + 8), load64(note + 16))
    _note_task(table, entry)
    store64(table.small_entries + 8 * code, entry)
    return entry


def _note_task(table: Table, entry: int) -> None:
    if root("by_task"):
        table.task_keys += choose(load32(entry + LABEL) != table.task, 1, 0)
        store32(entry + LABEL, table.task)


def _log(table: Table, entry: int, value: int, size: int) -> None:
    store64(entry + WORDS, load64(entry + WORDS) + (size << 32 | 1))
    store64(table.log_end, size << 32 | load32(entry + LABEL))
    copy(table.log_end + LOG_HEADER, value, size)
    table.log_end += LOG_HEADER + size
    table.values_size += size


def rehash(table: Table) -> int:
    for old in filled_entries(table.old_entries, table.old_capacity):
        is_inline = load32(old + KEY_SIZE) <= INLINE_KEY
        entry = _index_of(table).home(choose(is_inline, mix(load64(old), load64(old + 8), table.seed), load64(old)))
        while load32(entry + KEY_SIZE):
            entry = _following(table, entry)
        move(entry, old, entry_size())
    return 0
