"""Find an input in the data folder, making it if it is not there."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.sizes import format_size


@dataclass(frozen=True)
class Dataset:
    kind: str
    size: int = 0  # bytes; 0 for a kind that comes in one size only

    def __str__(self) -> str:
        return f"{self.kind}-{format_size(self.size)}" if self.size else self.kind

    def path(self, data: Path) -> Path:
        """The file or folder that jobs read. Side files lie next to it."""
        return data / str(self) / "input"

    def make(self, data: Path) -> None:
        if self.path(data).exists():
            return
        print(f"Making {self}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="making-", dir=data) as scratch:
            draft = self.path(Path(scratch))
            draft.parent.mkdir()
            # In a process of its own: on Linux, the peak memory of a measured command starts from the harness's.
            command = [sys.executable, "-m", "benchmarks.data.write", self.kind, str(self.size), str(draft)]
            subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
            draft.parent.rename(self.path(data).parent)
