"""What the journal costs, and what it saves after a run is killed at three quarters.

python benchmarks/resume.py RECORDING [OPTION ...]
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

# The journal's own work, timed inside a run: two whole runs differ by more than that from noise alone.
TIMED = """
import atexit, os, sys, time
from parakeet_cli.cli.main import run
from parakeet_cli import caches, identity
from parakeet_cli.engine import journal
spent = []
def timed(owner, name):
    def call(*arguments, inner=getattr(owner, name)):
        began = time.thread_time()
        result = inner(*arguments)
        spent.append(time.thread_time() - began)
        return result
    setattr(owner, name, call)
for owner, name in [(journal, "digest_of"), (journal, "_window_record"), (journal, "_array_record"),
                    (caches.PrivateCache, "get"), (caches.PrivateCache, "commit"), (identity, "_hashed")]:
    timed(owner, name)
run(sys.argv[1:])
print(f"the journal and the recording's hash take {sum(spent) / time.process_time():.2%} of the CPU time")
"""


def seconds_of(line: list[str], limit: float | None = None) -> float:
    began = time.perf_counter()
    with suppress(subprocess.TimeoutExpired):  # which kills it
        subprocess.run(line, check=True, timeout=limit, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole, resumed = Path(folder, "whole.json"), Path(folder, "resumed.json")
        total = seconds_of([sys.executable, "-c", TIMED, "transcribe", *arguments, "-o", str(whole)])
        line = [sys.executable, "-m", "parakeet_cli", "transcribe", *arguments, "-o", str(resumed)]
        seconds_of(line, 0.75 * total)
        rest = seconds_of(line)
        print(f"a whole run {total:.1f} s; the second run {rest:.1f} s, {rest / total:.0%}")
        print("the same bytes" if whole.read_bytes() == resumed.read_bytes() else "THE OUTPUTS DIFFER")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
