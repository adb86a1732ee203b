"""Hadoop Streaming: any program as a mapper, combiner or reducer."""

from sengi.streaming.command import Command
from sengi.streaming.job import streaming_job

__all__ = ["Command", "streaming_job"]
