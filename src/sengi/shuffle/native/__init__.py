"""The shuffle in native code.

    collector, tally        what steps write to
    store, table, buckets   where pairs wait, and the memory for that
    spill, merge, packing   writing runs and reading them
    states                  the words that CPython and native code share
    kernels/                the native side, in the compiler's run-time dialect

Pairs reach the collector *staged*: the key's size and the value's (32 bits each), the encoded key, and the value.
"""
