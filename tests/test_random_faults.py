"""Jobs with one fault at a seeded random moment. `SENGI_FAULT_RUNS=200` makes the run longer."""

import os
import random
import shutil
from collections import Counter

from job_helpers import SPLIT_SIZE, WORKERS, files, python, save, save_lines, succeeded

FAULTS = ("kill this process", "kill the driver", "SIGTERM", "SIGINT", "I/O error")

# The moments are the file operations that the driver and its forked workers make in the test's folder.
JOB = """\
import os, signal, sys
from sengi import Job

fault, moment, conf = sys.argv[1], int(sys.argv[2]), eval(sys.argv[3])
driver, here = os.getpid(), os.getcwd()
clock = os.open("clock", os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC)
signal.signal(signal.SIGINT, signal.default_int_handler)


def tick(event, args):
    if event.startswith(("open", "os.", "shutil.")) and args and str(args[0]).startswith(here):
        os.write(clock, b".")
        if os.fstat(clock).st_size == moment:
            if fault == "I/O error":
                raise OSError(5, "Input/output error")
            os.kill(os.getpid() if fault == "kill this process" else driver, getattr(signal, fault, signal.SIGKILL))


def mapper(offset, line, context):
    context.counter("Lines", line[-1]).increment()
    context.write(line[-4:], line)


def reducer(key, lines, context):
    context.write(key, ",".join(lines))


sys.addaudithook(tick)
result = Job(conf, input="in", output="results/out", mapper=mapper, reducer=reducer, reducers=3).run()
print(result.counters["Lines"], result.counters["Map-Reduce Framework"])
"""


def test_a_fault_gives_the_clean_result_or_none(conf):
    save("jobs/job.py", JOB)
    save_lines("in", (f"{number * 7919:020}" for number in range(12_000)))
    settings = repr(conf | {WORKERS: 2, SPLIT_SIZE: 50_000, "sengi.task.memory.mb": 1, "sengi.local.dir": "scratch"})

    def attempt(fault="", moment=0):
        return python("jobs/job.py", fault, str(moment), settings)

    counters, output = succeeded(attempt()).stdout, files("results/out")
    moments = os.path.getsize("clock")
    draw, endings = random.Random(8), Counter()
    for number in range(int(os.environ.get("SENGI_FAULT_RUNS", 5))):
        shutil.rmtree("results/out")
        case = FAULTS[number % len(FAULTS)], draw.randint(1, moments)
        done = attempt(*case)
        if done.returncode == 0:
            ending = "succeeded"
        elif os.path.exists("results/out"):
            ending = "stopped after publishing"
        else:
            ending, done = "left nothing, and the rerun succeeded", succeeded(attempt())
            assert (os.listdir("results"), os.listdir("scratch")) == (["out"], []), case
        assert done.returncode or done.stdout == counters, case
        assert files("results/out") == output, case
        endings[ending] += 1
    print(moments, "moments;", dict(endings))
