"""Time searches of many hours, which are the given transcripts joined into one, and linked again and again.

python benchmarks/search.py HOURS TRANSCRIPT.json ...
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from parakeet_cli import Transcript, read_transcripts, render

SEARCHES = [["lighthouse"], ["lighthouse"], ["chest pain"], ["the"], ["ibuprofen", "--fuzzy"]]


def joined(paths: list[str]) -> Transcript:
    segments, offset = [], 0.0
    for transcript in (read_transcripts(path)[0] for path in paths):
        for segment in transcript.segments:
            words = [replace(w, start=round(w.start + offset, 2), end=round(w.end + offset, 2)) for w in segment.words]
            segments.append(replace(segment, words=tuple(words)))
        offset += transcript.duration
    return Transcript(tuple(segments), (), offset, "")


def main(hours: str, *paths: str) -> None:
    transcript = joined(list(paths))
    with tempfile.TemporaryDirectory() as folder:
        (first := Path(folder, "0.json")).write_text(render(transcript, "json"), "utf-8")
        for number in range(1, round(float(hours) * 3600 / transcript.duration)):
            os.link(first, first.with_stem(str(number)))
        began = time.perf_counter()
        for path in Path(folder).glob("*.json"):
            json.loads(path.read_bytes())
        print(f"parsing the JSON: {time.perf_counter() - began:.2f} s")
        for search in SEARCHES:
            line, began = [sys.executable, "-m", "parakeet_cli", "search", *search, folder], time.perf_counter()
            with tempfile.TemporaryFile() as out:
                process = subprocess.Popen(line, stdout=out, env=os.environ | {"PARAKEET_HOME": f"{folder}/.cache"})
                usage, seconds = os.wait4(process.pid, 0)[2], time.perf_counter() - began
                out.seek(0)
                print(f"{search}: {sum(1 for _ in out)} matches in {seconds:.2f} s, {usage.ru_maxrss // 1024} MB")
        print(f"the index: {sum(path.stat().st_size for path in Path(folder).glob('.cache/*/*')) / 1e6:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
