"""Reading a video's frame rate, and finding its shot changes."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from parakeet_cli.audio.decode.container import opened_for_packets, picture_stream
from parakeet_cli.events import Picture
from parakeet_cli.options import MAX_FPS, MIN_FPS
from parakeet_cli.units import Floats

_THUMBNAIL = 64, 36
# Two frames differ by the mean difference of their thumbnails' colours, from 0 to 255. At a shot change that is high,
# and also much higher than just before and after, which it is not in fast movement or at a flash.
_MIN_DIFFERENCE = 12.0
_MIN_RATIO = 2.0
_CANDIDATE_RATIO = 1.3  # between frames that are not neighbours, movement counts for more


class _Change(NamedTuple):
    before: int  # the two frames' timestamps
    after: int
    difference: float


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
        shots = _shot_changes(container, stream, 1 / rate / tick) if with_shots and stream.codec_context else []
        return Picture(rate, max((stream.start_time or 0) * tick - origin, 0), tuple(t * tick - origin for t in shots))


def _shot_changes(container: Any, stream: Any, frame_ticks: float) -> list[int]:
    """Return the timestamps of the shot changes.

    Decoding is nearly all the cost. So the first pass decodes only the frames that others refer to, and does not
    smooth them. The frames between those are decoded only where the picture has changed.
    """
    stream.thread_type = "AUTO"
    stream.codec_context.options = {"skip_loop_filter": "all", "flags2": "+fast"}
    shots = []
    for change, around in _peaks(_changes(container, stream, range(0)), _CANDIDATE_RATIO):
        are_neighbours = change.after - change.before < 1.5 * frame_ticks
        if are_neighbours and change.difference >= _MIN_RATIO * around:
            shots.append(change.after)
            continue
        margin = round(1.5 * frame_ticks)
        wanted = range(change.before - margin, change.after + margin)
        container.seek(wanted.start, stream=stream)
        peaks = _peaks(_changes(container, stream, wanted), _MIN_RATIO)
        shots += [exact.after for exact, _ in peaks if change.before < exact.after <= change.after]
    return shots


def _peaks(changes: list[_Change], ratio: float) -> list[tuple[_Change, float]]:
    """Return the changes that stand out by this ratio, each with the larger difference of the two beside it."""
    differences = [0.0, *(change.difference for change in changes), 0.0]
    beside = map(max, differences, differences[2:])
    pairs = zip(changes, beside, strict=True)
    return [(change, around) for change, around in pairs if change.difference >= max(_MIN_DIFFERENCE, ratio * around)]


def _changes(container: Any, stream: Any, wanted: range) -> list[_Change]:
    """Compare each frame with the next: all of those that are `wanted` or, if none is, the cheap ones of the whole."""
    return [
        _Change(before, after, float(np.abs(first - second).mean()))
        for (before, first), (after, second) in pairwise(_thumbnails(container, stream, wanted))
    ]


def _thumbnails(container: Any, stream: Any, wanted: range) -> Iterator[tuple[int, Floats]]:
    scaler: Any = VideoReformatter()
    for packet in container.demux(stream):
        is_wanted = packet.pts is None or packet.pts in wanted
        stream.codec_context.skip_frame = "DEFAULT" if is_wanted else "NONREF"
        with suppress(av.InvalidDataError):  # a damaged frame
            for frame in packet.decode():
                if frame.pts is None or (wanted and frame.pts < wanted.start):
                    continue
                if wanted and frame.pts >= wanted.stop:
                    return
                small = scaler.reformat(frame, *_THUMBNAIL, "rgb24", interpolation="POINT")
                yield frame.pts, small.to_ndarray().astype(np.float32)
