"""Showing how far a job has come. Tasks feed a `meter`, and the driver `watch`es their sum."""
