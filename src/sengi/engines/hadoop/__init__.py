"""The engines `yarn` and `yarn-tez`. A job travels inside a Hadoop Streaming job, the carrier.

The carrier's input has a line for each bundle of map tasks, its shuffle moves parcels that it never looks into, and
its output is the outcome of each attempt that Hadoop kept. Reading, sorting and writing are Sengi's, as on any engine.
"""
