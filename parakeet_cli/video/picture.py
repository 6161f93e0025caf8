"""Reading a video's frame rate, and the times of its first frame and its shot changes."""

from pathlib import Path
from typing import Any

from parakeet_cli.audio.decode.container import opened_for_packets, picture_stream
from parakeet_cli.events import Picture
from parakeet_cli.options import MAX_FPS, MIN_FPS
from parakeet_cli.video.shots import shot_changes


def origin_of(container: Any) -> float:
    """Return the timestamp, in seconds, from which players count. What lies before 0 is only a codec's priming."""
    return max(float(container.start_time or 0) / 1e6, 0.0)


def picture_of(path: Path, with_shots: bool) -> Picture | None:
    """Return None if the file has no moving picture."""
    with opened_for_packets(path) as container:
        stream = picture_stream(container)
        rate = float((stream and (stream.guessed_rate or stream.average_rate)) or 0)
        if not MIN_FPS <= rate <= MAX_FPS:
            return None
        origin, tick = origin_of(container), float(stream.time_base)
        shots = shot_changes(path, 1 / rate / tick) if with_shots and stream.codec_context else []
        return Picture(rate, max((stream.start_time or 0) * tick - origin, 0), tuple(t * tick - origin for t in shots))
