"""Compiling the `for line in sys.stdin` loop of a Python script, inside the script's own process.

launching  the command line that starts a script this way, for whoever runs it
running    what that command does
rewriting  finding the loop, and making a function of its body
feeding    giving lines to that function in native code, and the others to the loop itself
streams    standard input and output, as both sides see them
kernel     the entry point, and `print`, in the compiler's run-time dialect
"""
