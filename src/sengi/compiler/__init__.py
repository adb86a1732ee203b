"""Python functions to native code. The compiler knows nothing of files, jobs or engines.

runner, loader, cache   find compiled code whose `guards` hold, and load it; all that a warm run imports
pacing                  whether that code still pays
build, front/           a function's syntax tree, and those of all that it calls, to LLVM IR
runtime/                str, list, re, json and the rest, written in typed Python over `primitives`
callouts                the pure operations that native code asks CPython to do
llvm, elf               IR to object code, and that to memory
effects, liveness       what can be proved about code without compiling it; so too paragraphs
folding                 rewriting a reducer to take partial results
tallying, postponing    rewriting a mapper so that there is less to do; so too accumulating
"""
