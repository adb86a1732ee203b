"""The shuffle in native code.

    collector, spill, merge   the CPython side, which owns the memory and the files
    states                    the words that both sides share
    kernels/                  the native side, in the compiler's run-time dialect

Pairs reach the collector *staged*: the key's size and the value's (32 bits each), the encoded key, and the value.
"""
