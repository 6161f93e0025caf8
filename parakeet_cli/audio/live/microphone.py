"""Capture devices, through miniaudio."""

import logging
import queue
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import miniaudio
import numpy as np

from parakeet_cli.errors import MicrophoneError, reason
from parakeet_cli.units import SAMPLE_RATE, Floats

# With the null backend, a machine without a microphone would record silence for ever.
_BACKENDS = [backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM")]
_BUFFER_MS = 40
_WATCHDOG_SECONDS = 5  # an unplugged device just stops calling back
_ZEROS_SECONDS = 3
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Microphone:
    name: str
    id: Any = None  # None is the system's default


def microphones() -> list[Microphone]:
    try:
        devices = miniaudio.Devices(backends=_BACKENDS)
        devices._get_info = lambda *_: {}  # it opens each device for its formats, and one that refuses would hide all
        listed = devices.get_captures()
    except miniaudio.MiniaudioError:
        listed = []
    # ALSA lists its null device even where there is no sound card.
    found = [Microphone(d["name"], d["id"]) for d in listed if not d["name"].startswith("Discard all samples")]
    if not found:
        raise MicrophoneError("no microphone found; connect one, or give --input - or --input FILE")
    return found


def choose(wanted: str | None) -> Microphone:
    """By index, by name, or by a part of the name that only one has."""
    found = microphones()
    if wanted is None:
        return Microphone("the default microphone")
    exact = [mic for index, mic in enumerate(found) if wanted.casefold() in (str(index), mic.name.casefold())]
    matches = exact[:1] or [mic for mic in found if wanted.casefold() in mic.name.casefold() and not wanted.isdigit()]
    if len(matches) != 1:
        problem = "several microphones match" if matches else "no microphone matches"
        message = f"{problem} {wanted!r}; `parakeet stream-mic --list-devices` shows the choices"
        raise MicrophoneError(message)
    return matches[0]


def record(microphone: Microphone) -> Iterator[Floats]:
    """Mono 16 kHz blocks; miniaudio converts from what the device offers."""
    arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def receive() -> Generator[None, bytes, None]:
        while True:
            arrived.put(bytes((yield)))

    receiver, zeros = receive(), 0.0
    next(receiver)
    try:
        device = miniaudio.CaptureDevice(
            miniaudio.SampleFormat.FLOAT32, 1, SAMPLE_RATE, _BUFFER_MS, microphone.id, backends=_BACKENDS
        )
        device.start(receiver)
    except miniaudio.MiniaudioError as error:
        message = f"cannot open {microphone.name} ({reason(error)}); choose another with --mic"
        raise MicrophoneError(message) from None
    _log.info("listening to %s; Ctrl-C stops", microphone.name)
    with closing(device):
        while True:
            try:
                block = np.frombuffer(arrived.get(timeout=_WATCHDOG_SECONDS), np.float32)
            except queue.Empty:
                message = f"{microphone.name} stopped sending audio; connect it again and restart"
                raise MicrophoneError(message) from None
            zeros = -np.inf if block.any() else zeros + len(block) / SAMPLE_RATE
            if zeros > _ZEROS_SECONDS:
                zeros = -np.inf
                _log.warning("%s gives only zeros; unmute it, or let this terminal use it", microphone.name)
            yield block
