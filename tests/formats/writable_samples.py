"""Values of each Writable class, with the text that Java's `toString` gives for them."""


def _integers(bits):
    edges = [0, -1, 127, 128, -112, -113, 255, 256, -257, 1 << 24, (1 << bits - 1) - 1, -(1 << bits - 1)]
    return [(number, str(number)) for number in edges if -(1 << bits - 1) <= number < 1 << bits - 1]


_FLOATS = [(0.5, "0.5"), (-0.0, "-0.0"), (3.0, "3.0"), (1e7, "1.0E7"), (float("-inf"), "-Infinity")]

SAMPLES = {
    "NullWritable": [(None, "(null)")],
    "Text": [(text, text) for text in ("", "é 語 😀", "x" * 127, "x" * 128, "é" * 40_000)],
    "BytesWritable": [(b"", ""), (b"\x01\xff", "01 ff")],
    "BooleanWritable": [(True, "true"), (False, "false")],
    "ByteWritable": _integers(8),
    "ShortWritable": _integers(16),
    "IntWritable": _integers(32),
    "LongWritable": _integers(64),
    "VIntWritable": _integers(32),
    "VLongWritable": _integers(64),
    "FloatWritable": [*_FLOATS, (0.10000000149011612, "0.1"), (3.4028234663852886e38, "3.4028235E38")],
    "DoubleWritable": [*_FLOATS, (0.001, "0.001"), (1e-4, "1.0E-4"), (12345678.9, "1.23456789E7")],
}
