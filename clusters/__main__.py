"""Fetch and start real servers, run a command beside them, and stop them.

Everything runs in a network namespace that has only loopback, so nothing can be reached from outside or reach out.
The exit status is the command's, or 77 if this machine cannot run the servers.
"""

import argparse
import os
import pkgutil
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from clusters import ENGINES, ROOTS
from clusters._servers import ClusterError, Unavailable

HERE = Path(__file__).parent
NAMES = [module.name for module in pkgutil.iter_modules([str(HERE)]) if "_" not in module.name]
INSIDE = "SENGI_CLUSTERS_ISOLATED"
UNAVAILABLE = 77


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m clusters",
        usage="%(prog)s [--cache DIR] CLUSTER... -- COMMAND...",
        description=__doc__,
        epilog="example: python -m clusters ray s3 -- python -m pytest -m cluster",
    )
    parser.add_argument("names", nargs="+", choices=NAMES, metavar="CLUSTER", help=", ".join(NAMES))
    default = os.environ.get("SENGI_CLUSTERS_CACHE", HERE / ".cache")
    parser.add_argument("--cache", type=Path, default=default, metavar="DIR", help="for downloads (%(default)s)")
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args, command = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    if not command:
        parser.error("give a command after --; use bash for a shell")
    cache = args.cache.resolve()
    try:
        if INSIDE not in os.environ:
            isolated = isolation()
            cache.mkdir(parents=True, exist_ok=True)
            for name in args.names:
                import_module(f"clusters.{name}").fetch(cache)
            again = [*isolated, sys.executable, "-m", "clusters", *sys.argv[1:]]
            os.execvpe(again[0], again, os.environ | {INSIDE: ""})
        return run(args.names, cache, command)
    except ClusterError as error:
        print(f"clusters: {error}", file=sys.stderr)
        return UNAVAILABLE if isinstance(error, Unavailable) else 1


def isolation() -> list[str]:
    """The words that run a command in a namespace with loopback alone."""
    os.environ["PATH"] += f"{os.pathsep}/usr/sbin{os.pathsep}/sbin"
    if not shutil.which("unshare") or not shutil.which("ip"):
        raise Unavailable("this needs Linux, with unshare from util-linux and ip from iproute2")
    user = ["--map-root-user"] if os.geteuid() else []
    words = ["unshare", "--net", *user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if (trial := subprocess.run([*words, "true"], capture_output=True, text=True)).returncode:
        raise Unavailable(f"the servers run only in a network namespace, which was refused: {trial.stderr.strip()}")
    return words


def run(names: list[str], cache: Path, command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sengi-", ignore_cleanup_errors=True)))
        # Storage first, so that an engine's workers inherit the way to it.
        for name in sorted(set(names), key=lambda name: (name != "s3", name)):
            print(f"Starting {name}", file=sys.stderr)
            (scratch / name).mkdir()
            variables = stack.enter_context(import_module(f"clusters.{name}").start(cache, scratch / name))
            for variable, value in variables.items():
                joined = variable in (ENGINES, ROOTS) and variable in os.environ
                os.environ[variable] = f"{os.environ[variable]},{value}" if joined else value
        process = stack.enter_context(subprocess.Popen(command))
        stack.callback(process.terminate)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command
        return process.wait()


if __name__ == "__main__":
    sys.exit(main())
