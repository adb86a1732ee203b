"""`sengi streaming`: Hadoop Streaming, with its options and exit statuses."""

from __future__ import annotations

import sys

from sengi import console, options
from sengi.errors import InputError, SengiError
from sengi.formats.committer import OutputExists
from sengi.job import Job
from sengi.streaming.options import job_for, parse
from sengi.unused import defined_in, report_unused

_FAILED, _NOT_LAUNCHED = 1, 5

_HELP = f"""\
Usage: sengi streaming [generic options] -input PATH... -output FOLDER [options]

  -input PATH...          files, folders or globs; may be repeated
  -output FOLDER          must not exist yet
  -mapper COMMAND         reads lines on stdin, and prints KEY<TAB>VALUE lines
  -combiner COMMAND       shrinks each map task's output
  -reducer COMMAND        reads those lines sorted by key; or aggregate, or NONE
  -numReduceTasks N       1 unless given; 0 makes the job map-only
  -file PATH...           files to place in each task's working folder
  -cmdenv NAME=VALUE      an environment variable for the commands
  -partitioner CLASS      KeyFieldBasedPartitioner
  -inputformat CLASS      such as KeyValueTextInputFormat or NLineInputFormat
  -outputformat CLASS     such as SequenceFileOutputFormat
  -inputreader SPEC       StreamXmlRecordReader,begin=MARK,end=MARK
  -io PROTOCOL            text, keyonlytext or rawbytes
  -lazyOutput             leave out the parts that would be empty

{options.JOB_HELP}

Commands do not run in a shell; write "sh -c '...'" for a pipeline.

Example:
  sengi streaming -input logs -output hits -mapper "cut -d' ' -f1" -reducer 'uniq -c'"""


def main(argv: list[str]) -> int:
    job = None
    try:
        conf, given = parse(["-help" if word == "-h" else word for word in argv])
        if "help" in given or "info" in given:
            print(_HELP)
            return 0
        with console.logging_to_stderr(options.log_level(conf)):
            job = job_for(conf, given)
            job.run()
            report_unused(defined_in(argv, conf))
    except SengiError as error:
        print(f"sengi: {error}", file=sys.stderr)
        return _NOT_LAUNCHED if job and _stopped_at_its_paths(job, error) else _FAILED
    return 0


def _stopped_at_its_paths(job: Job, error: SengiError) -> bool:
    """Whether the output exists or the input cannot be listed. Tasks raise `InputError` too, for what files hold."""
    if isinstance(error.__cause__, InputError):
        try:
            job.plan()
        except SengiError:
            return True
    return isinstance(error.__cause__, OutputExists)
