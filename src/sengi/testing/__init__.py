"""Run a mapper, a reducer or a whole job on records in memory, and check that its answer is stable."""

from sengi.testing.checking import AnswerChanged, check_job
from sengi.testing.running import Result, run_job, run_mapper, run_reducer

__all__ = ["AnswerChanged", "Result", "check_job", "run_job", "run_mapper", "run_reducer"]
