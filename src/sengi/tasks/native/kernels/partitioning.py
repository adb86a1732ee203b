"""A partitioner over a table's sorted keys. The roots are `call`, `key_kind`, and whether the call `gives_group`."""

from typing import Any

from sengi.compiler.build import EFFECT, FINISHED
from sengi.compiler.primitives import Bail, get, mark, replaces, root
from sengi.compiler.runtime.entering import empty_arena, enter
from sengi.compiler.runtime.memory import LIMIT, TOP
from sengi.compiler.words import below, load32, load64, store32
from sengi.shuffle.native.kernels.encoding import hash_partition, put_key, read_key
from sengi.shuffle.native.kernels.sorting import fetch_ahead, key_of
from sengi.shuffle.native.states import ITEM_SIZE, KEY_SIZE
from sengi.tasks.native.states import Dealing

IS_NATIVE = True


def assign(state: Dealing) -> int:
    """Returns how many keys it left."""
    enter(state)
    left = 0
    for index in range(state.item_count):
        fetch_ahead(state.items + index * ITEM_SIZE, state.items + state.item_count * ITEM_SIZE)
        entry = load64(state.items + index * ITEM_SIZE + 8)
        empty_arena(state)
        try:
            key = read_key(key_of(entry), key_of(entry) + load32(entry + KEY_SIZE), root("key_kind"))
            store32(state.partitions + 4 * index, _partition(key, state.partition_count))
            mark(FINISHED)
            mark(EFFECT)
        except BaseException:
            left += 1
    return left


def _partition(key: object, count: int) -> Any:
    if root("gives_group"):
        return _of_group(root("call")(key), count)
    return _checked(root("call")(key, count), count)


@replaces("sengi.shuffle.keys.default_partition")
def _of_group(group: Any, count: int) -> int:
    return hash_partition(get(TOP), put_key(get(TOP), group, get(LIMIT)), count)


def _checked(partition: Any, count: int) -> Any:
    if type(partition) is not int or not below(partition, count):
        raise Bail
    return partition
