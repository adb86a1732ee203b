"""Python functions to native code. The compiler knows nothing of files, jobs or engines.

program, guards, cache, loader   find compiled code whose assumptions hold, and load it; all that a warm run imports
front/                           a function's syntax tree, and those of all it calls, to LLVM IR
runtime/                         str, list, re, json and the rest, written in typed Python over `primitives`
llvm                             IR to object code
folds, effects                   what can be proved about a reducer or mapper without compiling it
"""
