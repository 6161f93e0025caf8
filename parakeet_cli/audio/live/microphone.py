"""Listing, choosing and recording capture devices, with miniaudio."""

import logging
import math
import queue
import sys
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import miniaudio
import numpy as np

from parakeet_cli.errors import MicrophoneError, reason
from parakeet_cli.units import SAMPLE_RATE, Floats

# With the null backend, a machine without a microphone would record silence for ever.
_BACKENDS = [backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM")]
_BUFFER_MS = 40
WATCHDOG_SECONDS = 5  # an unplugged device just stops calling back
_ZEROS_SECONDS = 3
_MONITOR = b"@DEFAULT_MONITOR@"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Microphone:
    name: str
    id: Any = None  # None is the system's default
    index: int | None = None  # in the list of them
    is_output: bool = False  # it records what the computer plays, so silence is normal

    @property
    def may_send_nothing(self) -> bool:
        """Return True for an output on Windows, which sends no blocks while nothing plays."""
        return self.is_output and sys.platform == "win32"


class _Loopback(miniaudio.CaptureDevice):  # type: ignore[misc]
    """Windows's loopback device, which miniaudio has no class for. The hook runs just before the device is opened."""

    def _make_context(self, *arguments: Any) -> Any:
        self._devconfig.deviceType = miniaudio.lib.ma_device_type_loopback
        return super()._make_context(*arguments)


def microphones() -> list[Microphone]:
    answers: queue.SimpleQueue[list[dict[str, Any]]] = queue.SimpleQueue()
    threading.Thread(target=lambda: answers.put(_capture_devices()), daemon=True).start()
    try:
        listed = answers.get(timeout=WATCHDOG_SECONDS)
    except queue.Empty:
        raise MicrophoneError("the sound server does not answer; restart it") from None
    # ALSA lists its null device even where there is no sound card.
    real = [device for device in listed if not device["name"].startswith("Discard all samples")]
    found = [Microphone(device["name"], device["id"], index) for index, device in enumerate(real)]
    if not found:
        raise MicrophoneError("no microphone found; connect one, or give --input - or --input FILE")
    return found


def _capture_devices() -> list[dict[str, Any]]:
    """Ask the system for its devices. If its sound server is frozen, this never returns."""
    try:
        devices = miniaudio.Devices(backends=_BACKENDS)
        devices._get_info = lambda *_: {}  # it opens each device for its formats, and one that refuses would hide all
        return list(devices.get_captures())
    except miniaudio.MiniaudioError:
        return []


def choose(wanted: str | None) -> Microphone:
    """Find a microphone by its index, its name, or a part of its name that no other has."""
    found = microphones()
    if wanted is None:
        return Microphone("the default microphone")
    exact = [mic for mic in found if wanted.casefold() in (str(mic.index), mic.name.casefold())]
    matches = exact[:1] or [mic for mic in found if wanted.casefold() in mic.name.casefold() and not wanted.isdigit()]
    if len(matches) != 1:
        problem = "several microphones match" if matches else "no microphone matches"
        message = f"{problem} {wanted!r}; `parakeet stream-mic --list-devices` shows the choices"
        raise MicrophoneError(message)
    return matches[0]


def system_audio() -> Microphone:
    """Return the device that records what the default output plays."""
    if sys.platform == "darwin":
        raise MicrophoneError(
            "macOS lets no program record its output; install a loopback device such as BlackHole, play through it, "
            "and give --mic twice: for your microphone, and as --mic BlackHole"
        )
    return Microphone("the computer's sound", is_output=True)


def _default_monitor() -> Any:
    """Ask the sound server which source records its default output. PipeWire cannot record from the alias itself."""
    info = miniaudio.ffi.new("ma_device_info *")
    miniaudio.ffi.memmove(miniaudio.ffi.addressof(info.id), _MONITOR, len(_MONITOR))
    miniaudio.Devices(backends=[miniaudio.Backend.PULSEAUDIO])._get_info(miniaudio.DeviceType.CAPTURE, info[0])
    return miniaudio.ffi.new("ma_device_id *", info.id)


def found_again(microphone: Microphone) -> Microphone:
    """Look a device up by its name, since it may have another id after it was plugged in again."""
    if microphone.id is None or microphone.is_output:
        return microphone
    return replace(microphone, id=next((m.id for m in microphones() if m.name == microphone.name), microphone.id))


def timed_blocks(microphone: Microphone) -> Generator[tuple[float, Floats], None, None]:
    """Yield mono blocks at 16 kHz, each with the time of its arrival."""
    opened = _Opened(microphone)
    leading_zeros = math.inf if microphone.is_output else 0.0  # in seconds, and infinite once they do not matter
    try:
        while True:
            try:
                arrival, block = opened.arrived.get(timeout=WATCHDOG_SECONDS)
            except queue.Empty:
                if not microphone.may_send_nothing:
                    raise MicrophoneError(f"{microphone.name} stopped sending audio; connect it again") from None
            else:
                yield arrival, block
                leading_zeros += math.inf if block.any() else len(block) / SAMPLE_RATE
            if _ZEROS_SECONDS < leading_zeros < math.inf:
                leading_zeros = math.inf
                _log.warning("%s gives only zeros; unmute it, or let this terminal use it", microphone.name)
            if microphone.is_output and opened.may_be_outdated():
                opened.close()
                opened = _Opened(microphone)
    finally:
        opened.close()


class _Opened:
    def __init__(self, microphone: Microphone) -> None:
        self.arrived: queue.SimpleQueue[tuple[float, Floats]] = queue.SimpleQueue()
        self._sounded_at = time.monotonic()
        kind, backends, fix = miniaudio.CaptureDevice, _BACKENDS, "choose another with --mic"
        if microphone.is_output and sys.platform == "win32":
            kind, backends, fix = _Loopback, [miniaudio.Backend.WASAPI], "check that it has an output"
        elif microphone.is_output:
            backends, fix = [miniaudio.Backend.PULSEAUDIO], "it needs PulseAudio, or PipeWire with pipewire-pulse"
        receiver = self._receive()
        next(receiver)
        try:
            self._monitor = _default_monitor() if microphone.is_output and sys.platform != "win32" else None
            device_id = self._monitor or microphone.id
            device = kind(miniaudio.SampleFormat.FLOAT32, 1, SAMPLE_RATE, _BUFFER_MS, device_id, backends=backends)
            device.start(receiver)
        except miniaudio.MiniaudioError as error:
            raise MicrophoneError(f"cannot open {microphone.name} ({reason(error)}); {fix}") from None
        self.close = device.close

    def may_be_outdated(self) -> bool:
        """Return True if this output has been silent for a while, and another one may have become the default."""
        if time.monotonic() - self._sounded_at < _ZEROS_SECONDS:
            return False
        self._sounded_at = time.monotonic()
        if not self._monitor:
            return True
        try:
            default = _default_monitor()
        except miniaudio.MiniaudioError:
            return True
        return bytes(miniaudio.ffi.buffer(default)) != bytes(miniaudio.ffi.buffer(self._monitor))

    def _receive(self) -> Generator[None, bytes, None]:
        while True:
            block = np.frombuffer(bytes((yield)), np.float32)
            arrival = time.monotonic()
            self._sounded_at = arrival if block.any() else self._sounded_at
            self.arrived.put((arrival, block))
