"""The inputs of the workloads: seeded, made on first use, and kept in the data folder."""
