"""`parakeet serve` under load, on loopback: its text, speed, delays, and what many bad requests leave behind.

    python benchmarks/serve.py TURNS_FOLDER [REQUESTS]

The folder is a `turns` set. Needs the extra `test`. Linux only.
"""

import asyncio
import base64
import io
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

import numpy as np
import openai
import soundfile
import soxr

from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.bench.scoring import match_turns

PARAKEET = [sys.executable, "-m", "parakeet_cli"]
RATE, UPLOAD_SECONDS, LIVE_SECONDS = 16_000, 30, 40


def wav(samples: np.ndarray) -> bytes:
    soundfile.write(file := io.BytesIO(), samples, RATE, "PCM_16", format="WAV")
    return file.getvalue()


async def upload(client: openai.AsyncOpenAI, data: bytes) -> str:
    return (await client.audio.transcriptions.create(file=("a.wav", data), model="parakeet")).text


async def clip_seconds(client: openai.AsyncOpenAI, clip: bytes) -> float:
    times = []
    for pause in np.linspace(0.1, 0.7, 9):
        began = time.perf_counter()
        await upload(client, clip)
        times.append(time.perf_counter() - began)
        await asyncio.sleep(pause)
    return median(times)


@asynccontextmanager
async def beside(client: openai.AsyncOpenAI, data: bytes):
    async with await client.audio.transcriptions.create(file=("a.wav", data), model="parakeet", stream=True):
        yield


async def live(client: openai.AsyncOpenAI, samples: np.ndarray, ends: tuple[float, ...]) -> tuple[list[float], str]:
    """The delay of each turn, and the text."""
    data = (soxr.resample(samples[: LIVE_SECONDS * RATE], RATE, 24_000) * 32767).astype("<i2")
    markers, texts = [], []
    async with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        began = time.monotonic()

        async def speak() -> None:
            for at in range(0, len(data), 960):
                await asyncio.sleep(began + (at + 960) / 24_000 - time.monotonic())
                await connection.input_audio_buffer.append(audio=base64.b64encode(data[at : at + 960]).decode())
            await connection.input_audio_buffer.commit()
            await connection.input_audio_buffer.clear()

        speaking = asyncio.create_task(speak())
        while not (event := await connection.recv()).type.endswith("cleared"):
            if event.type.endswith("speech_stopped"):
                markers.append((event.audio_end_ms / 1000, time.monotonic() - began))
            elif event.type.endswith("completed"):
                texts.append(event.transcript)
        await speaking
    return match_turns([end for end in ends if end < LIVE_SECONDS - 2], markers), " ".join(texts)


def usage(pid: int) -> str:
    status = Path(f"/proc/{pid}/status").read_text()
    memory, threads = (int(re.search(rf"{key}:\s*(\d+)", status)[1]) for key in ("VmRSS", "Threads"))
    return f"{memory // 1000} MB, {threads} threads, {len(list(Path(f'/proc/{pid}/fd').iterdir()))} open files"


async def soak(client: openai.AsyncOpenAI, pid: int, speech: bytes, long: bytes, count: int) -> None:
    """Of ten requests, one is bad, one is abandoned, one has a word or two, and seven are silent."""
    outcomes, silence = Counter(), wav(np.zeros(RATE))

    async def send(number: int) -> None:
        data = {0: b"not audio", 1: long, 2: speech}.get(number % 10, silence)
        try:
            await asyncio.wait_for(upload(client, data), 0.05 if data is long else None)
            outcomes[200] += 1
        except TimeoutError:
            outcomes["abandoned"] += 1
        except openai.APIStatusError as error:
            outcomes[error.status_code] += 1

    for first in range(0, count, 10):
        await asyncio.gather(*map(send, range(first, first + 10)))
        if (first + 10) % (count // 4) == 0:
            await asyncio.sleep(2)
            print(f"after {first + 10} requests: {usage(pid)}; {dict(outcomes)}")


async def measure(client: openai.AsyncOpenAI, pid: int, folder: Path, requests: int) -> None:
    items = read_dataset([folder])
    audio = [soundfile.read(item.path, dtype="float32")[0] for item in items]
    parts = np.split(np.concatenate(audio)[: 8 * UPLOAD_SECONDS * RATE], 8)
    with tempfile.TemporaryDirectory() as scratch:
        for number, part in enumerate(parts):
            Path(scratch, f"{number}.wav").write_bytes(wav(part))
        done = subprocess.run([*PARAKEET, "transcribe", scratch, "-f", "json", "-v"], capture_output=True, text=True)
    began = time.perf_counter()
    texts = await asyncio.gather(*(upload(client, wav(part)) for part in parts))
    share = float(re.search(r"transcribed in ([\d.]+)", done.stderr)[1]) / (time.perf_counter() - began)
    is_same = texts == [json.loads(line)["text"] for line in done.stdout.splitlines()]
    print(f"8 uploads at once: {share:.0%} of the command's speed; the same text: {is_same}")
    clip, hour = wav(audio[0][: 3 * RATE]), wav(np.resize(np.concatenate(audio), 3600 * RATE))
    print(f"a 3 s clip on an idle server: {await clip_seconds(client, clip):.2f} s")
    lone, text = await live(client, audio[0], items[0].turn_ends)
    async with beside(client, hour):
        print(f"a 3 s clip behind an hour: {await clip_seconds(client, clip):.2f} s")
        four = await asyncio.gather(*(live(client, audio[n], items[n].turn_ends) for n in range(4)))
    crowded = [delay for delays, _ in four for delay in delays]
    print(f"live delay: {median(lone):.2f} s alone, {median(crowded):.2f} s for four beside the hour", end="; ")
    print(f"{len(lone)} and {len(crowded)} turns; the same text: {four[0][1] == text}")
    await soak(client, pid, wav(audio[0][RATE : 3 * RATE // 2]), wav(audio[0]), requests)


def main(folder: str, requests: str = "2000") -> None:
    with subprocess.Popen([*PARAKEET, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[1] for line in server.stderr if (found := re.search(r"http(://\S+/v1)", line)))
            urls = {"base_url": f"http{address}", "websocket_base_url": f"ws{address}"}
            asyncio.run(
                measure(openai.AsyncOpenAI(**urls, api_key="-", max_retries=0), server.pid, Path(folder), int(requests))
            )
        finally:
            server.kill()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
