"""Measure the time from running `parakeet dictate stop` to the text, and what a waiting `dictate` costs. Linux only.

    python benchmarks/dictate.py RECORDING SECONDS...

Parts of the recording with these lengths are played into a sound server of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

IDLE_SHARE = 0.1  # of the time spent dictating
REACTION_SECONDS = 0.2  # from the last sound to the key


def cpu_seconds(process: subprocess.Popen[str]) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(dictate: subprocess.Popen[str], recording: str, clip: Path, lengths: list[int]) -> None:
    assert dictate.stdout and dictate.stderr and dictate.stderr.readline().startswith("ready")
    samples, rate = soundfile.read(recording)
    for index, seconds in enumerate(lengths):
        soundfile.write(clip, samples[index * 10 * rate :][: seconds * rate], rate)
        subprocess.run(["parakeet", "dictate", "start"], check=True)
        subprocess.run(["paplay", "--latency-msec=50", clip], check=True)
        time.sleep(REACTION_SECONDS)
        began = time.monotonic()
        with subprocess.Popen(["parakeet", "dictate", "stop"]):
            words = dictate.stdout.readline().split()
            print(
                f"after {seconds} s: {time.monotonic() - began:.2f} s, {len(words)} words,",
                *words[:3],
                "...",
                *words[-4:],
            )
    before = cpu_seconds(dictate)
    time.sleep(idle_seconds := IDLE_SHARE * sum(lengths))
    print(f"waiting: {(cpu_seconds(dictate) - before) / idle_seconds:.1%} of a core")


def main(recording: str, lengths: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_RUNTIME_DIR": folder, "PULSE_SERVER": f"unix:{folder}/sound"}
        modules = "module-null-sink norewinds=1", f"module-native-protocol-unix socket={folder}/sound auth-anonymous=1"
        line = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)]
        server = subprocess.Popen(line, env=os.environ | {"HOME": folder}, stderr=subprocess.DEVNULL)
        time.sleep(1)
        dictate = subprocess.Popen(["parakeet", "dictate"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        try:
            measure(dictate, recording, Path(folder, "clip.wav"), lengths)
        finally:
            dictate.kill()
            server.kill()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], list(map(int, sys.argv[2:])))
