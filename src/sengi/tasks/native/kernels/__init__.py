"""Entry points in the compiler's run-time dialect. They are compiled with a user's function, never run by CPython."""
