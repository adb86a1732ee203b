"""Lowering syntax trees to IR, by following the function with `Value`s in place of objects.

One object does the work. Its class is built in layers, each using only those before it:

    shapes       making values of differing shapes meet
    flow         branches, loops, exceptions and bail-outs
    outside      reading objects outside the function, under guards
    routines     library functions that are compiled once
    calls        calls of functions, methods and generators
    attributes   attributes, and questions about types
    operators    arithmetic, comparison, indexing and iteration
    expressions  one method for each kind of expression
    statements   one method for each kind of statement
"""
