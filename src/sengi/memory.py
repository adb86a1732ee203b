"""Raw memory that native code may work in."""

import mmap
import sys
from contextlib import suppress

PADDING = 192
"""Native code moves whole vectors, so it may touch this many bytes past the end of the data in a buffer."""

_HUGE_PAGE = 2 << 20


def allocate(size: int, sparse: bool = False) -> mmap.mmap:
    """Zeroed memory for `size` bytes and the padding. Pages cost nothing until they are touched.

    They are huge pages unless the memory is `sparse`, which is to say that little of it is likely to be touched.
    """
    if sys.platform == "win32":
        return mmap.mmap(-1, size + PADDING)
    if sparse or size < _HUGE_PAGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return mmap.mmap(-1, size + PADDING, mmap.MAP_PRIVATE)
    # Linux aligns a mapping for huge pages only if its length is a multiple of one.
    memory = mmap.mmap(-1, -(-(size + PADDING) // _HUGE_PAGE) * _HUGE_PAGE, mmap.MAP_PRIVATE)
    with suppress(OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory
