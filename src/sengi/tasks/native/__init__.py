"""Running steps in native code, and handing each record or group that it cannot do to CPython.

backend            what a task calls
mapping, reducing  the loops that feed compiled code
session, ledger    what those two share: the code's output and its counters
partitioning       a partitioner over the keys that are being spilled
tallying           the costly half of a mapper, run once for each distinct word or key
accumulating       a mapper that counts in a dict of its own
explaining         what `sengi explain` says
kernels/           the entry points into which users' functions are compiled
"""
