"""The shuffle's inner loops. They are compiled on first use, and never run by CPython."""
