"""The words that CPython and the kernels share, and the layout of what they point to."""

from __future__ import annotations

from sengi.compiler.layouts import Layout

PAIR_HEADER = 8
FRAGMENT_HEADER = 12

# While integers are folded, a small pair may be staged in the header alone: `SMALL` and a code, then the value.
# The code is 16 bits of the key under its kind: the size of a `str`, or `SMALL_INT`.
SMALL, SMALL_INT, SMALL_CODES, SMALL_KEY_SIZE = 1 << 31, 3, 1 << 18, 3
CHARACTERS = SMALL | SMALL_CODES
"""For a tally, this and a size are followed by ASCII text, which stands for each of its characters with a 1."""

# An entry of the table. A longer key is replaced by its hash and its address.
INLINE_KEY = 16
KEY_SIZE, LABEL, WORDS = 16, 20, 24
"""The label numbers the key, or in a table that counts keys by task is the last task that wrote it. The words are the
partial results, or where nothing is folded one word has the count and the size of the values."""
MOST_FLOAT_STEPS = 1 << 36  # in one float that is summed; no batch of them can overflow the table's magnitude
RECENT_PAIRS, RECENT_PAIR_SIZE = 1 << 18, 64
LOG_HEADER = 8  # a key's number and a value's size
ITEM_SIZE = 16  # what is sorted: a word of the key, and its entry

# A bucket is the end of its pairs, the limit of its last stretch, that stretch, and the room in all of its stretches.
# A stretch starts with the one before it, and the end of that one's pairs.
BUCKET_BITS, BUCKET_SIZE, STRETCH_HEADER = 8, 32, 16

SPARE_ITEMS = 1 << 18
EVERY_KEY, OF_THIS_TASK, OF_EARLIER_TASKS = range(3)
UNKNOWN_PARTITION = 0xFFFFFFFF


def entry_size(terms: int) -> int:
    return WORDS + 8 * (terms or 1)


class Writing(Layout):
    batch: int
    batch_limit: int
    none: int
    str_type: int
    int_type: int
    float_type: int


class Staging(Layout):
    batch: int
    """A list of `count` keys and values in turn."""
    count: int
    target: int
    limit: int
    spare: int
    """As much room again as at the target."""
    none: int
    str_type: int
    bytes_type: int
    int_type: int
    float_type: int
    tuple_type: int


class Intake(Layout):
    """What staged pairs are passed to."""

    pairs: int
    pairs_end: int
    absorb: int
    """The entry point that takes them in."""
    count: int
    most_keys: int
    allowance: int
    """How many bytes of pairs native code may pass in, up to `most_keys`, before CPython must look to the memory."""


class Bucketing(Intake):
    prefix: int
    prefix_size: int
    """What all bounds start with. The eight bytes after it decide on the bucket."""
    bounds: int
    buckets: int
    stretch_size: int
    top: int
    largest: int
    """The most room that one bucket has."""


class Table(Intake):
    entries: int
    capacity: int
    seed: int
    task: int
    task_keys: int
    """Where they are counted, how many keys this task has written since the table was emptied."""
    long_keys: int
    """Where the next key that does not fit in its entry goes."""
    log: int
    log_end: int
    values_size: int
    recent_pairs: int
    small_entries: int
    """The entry of each small key's code, or 0."""
    small_keys: int
    largest_batch: int
    magnitude: int
    """As in `runs.Partials`."""
    signs: int
    """Negative if any folded float has had a minus sign."""
    has_failed: int
    old_entries: int
    old_capacity: int


class Spilling(Table):
    wanted: int
    shared: int
    items: int
    item_count: int
    spare: int
    """Room for `SPARE_ITEMS` and 32 bits for each, or for all of them if they are to be dealt to partitions."""
    pending: int
    """Room for the stretches that are still to be sorted."""
    cursors: int
    values: int
    partitions: int
    partition_count: int
    partition_ends: int
    item: int
    items_end: int
    block: int


class Packing(Layout):
    source: int
    source_end: int
    target: int


STREAM_AT, STREAM_END, STREAM_SIZE = 0, 8, 16  # where a stream of the merge stands in its block
NODE_SIZE = 24  # a loser's rank
FILLED, EXHAUSTED, CUT, TOO_LARGE = -1, -2, -3, -4
"""Why a merge stopped, unless it gives the number of a stream that needs its next block."""


class Merging(Layout):
    streams: int
    stream_count: int
    losers: int
    is_started: int
    low: int
    low_size: int
    high: int
    high_size: int
    output: int
    size: int
    enough: int
    """It stops at the first new key after this many bytes."""
    capacity: int
    last_fragment: int
    last_group: int
    groups: int
    needed: int
