"""Time the page of a transcript that is repeated to each of these lengths, in Chromium.

    PYTHONPATH=. python benchmarks/page.py TRANSCRIPT.json SECONDS...

It needs the test extra and ffmpeg.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from parakeet_cli import Segment, Transcript, read_transcripts, render
from tests.page.browsers import chromium
from tests.places import ffmpeg

FRAMES = """const [isTyping, isScrolling, done] = arguments, times = [];
    const text = [...document.querySelectorAll("main p")];
    const middle = text[text.length >> 1];
    middle.previousSibling.firstChild.click();
    if (isTyping) { document.querySelector("#edit").click(); middle.focus(); }
    const frame = (now) => {
        if (isTyping && times.length % 6 == 0) document.execCommand("insertText", false, "ab "[times.length / 6 % 3]);
        if (isScrolling) document.querySelector("main").scrollTop += 400;
        if (times.push(now) < 130) return requestAnimationFrame(frame);
        const gaps = times.slice(30).map((time, n) => time - times[n + 29]).sort((a, b) => a - b);
        done([gaps[50], gaps[98]]);
    };
    requestAnimationFrame(frame);"""


def repeated(transcript: Transcript, seconds: int) -> Transcript:
    segments = [
        Segment(tuple(replace(word, start=word.start + at, end=word.end + at) for word in segment.words))
        for at in range(0, seconds, int(transcript.duration) + 1)
        for segment in transcript.segments
        if segment.end + at < seconds
    ]
    return Transcript(tuple(segments), (), seconds, transcript.model, file="silence.flac")


def main(saved: Path, lengths: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder, chromium(folder) as browser:
        browser.set_window_size(1366, 768)
        ffmpeg("-f", "lavfi", "-i", f"anullsrc=r=8000:cl=mono:d={max(lengths)}", Path(folder, "silence.flac"))
        for seconds in lengths:
            page = Path(folder, f"{seconds}.html")
            page.write_text(render(repeated(read_transcripts(saved)[0], seconds), "html"), "utf-8")
            began = time.perf_counter()
            browser.get(page.as_uri())
            browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
            print(f"{seconds} s of speech open in {time.perf_counter() - began:.2f} s")
            browser.find_element("id", "play").click()  # a page may play only after a real click
            for name in ("playing", "scrolling", "playing and typing"):
                median, slow = browser.execute_async_script(FRAMES, "typing" in name, name == "scrolling")
                print(f"  a frame while {name}: median {median:.0f} ms, 99th percentile {slow:.0f} ms")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])))
