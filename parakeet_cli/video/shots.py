"""Finding a video's shot changes. Times here are the stream's timestamps.

Decoding every frame would take several times as long as transcribing. But most encoders have already looked for cuts,
and put a keyframe at each. So there are three passes: over the keyframes, over the frames that others refer to where
the keyframes leave doubt, and over all frames where the picture has changed.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from parakeet_cli.audio.decode.container import opened_for_packets, picture_stream

_THUMBNAIL = 64, 36
# Two frames differ by the mean difference of their thumbnails' colours, from 0 to 255. At a shot change that is high,
# and also much higher than just before and after, which it is not in fast movement or at a flash.
_MIN_DIFFERENCE = 12.0
_MIN_RATIO = 2.0
_CANDIDATE_RATIO = 1.3  # between frames that are not neighbours, movement counts for more
_EARLY = 0.9  # of the longest distance between keyframes; one that comes sooner may be the encoder's own choice
_USUAL_SHARE = 0.25  # unless this share of all the keyframes come after the same distance
_LARGE_PACKET, _RECENT_PACKETS = 2.0, 8  # a packet this many times the largest of the recent ones may hold a cut
_END = 2**62


class _Change(NamedTuple):
    before: int
    after: int
    difference: float


class _Spans:
    """Stretches of time, which may overlap."""

    def __init__(self, spans: Iterable[tuple[float, float]]) -> None:
        self._bounds: list[float] = []  # the starts and stops in turn
        for start, stop in sorted(spans):
            if self._bounds and start <= self._bounds[-1]:
                self._bounds[-1] = max(self._bounds[-1], stop)
            else:
                self._bounds += [start, stop]

    def __contains__(self, time: int) -> bool:
        return bisect_right(self._bounds, time) % 2 == 1

    def holds(self, start: int, stop: int) -> bool:
        """Return True if both times lie in the same stretch."""
        return start in self and bisect_right(self._bounds, start) == bisect_right(self._bounds, stop)


def shot_changes(video: Path, frame_ticks: float) -> list[int]:
    """Return the first frame of each new shot. `frame_ticks` is the length of a frame."""
    large_packets: list[int] = []
    keyframes = _changes(video, lambda packets: _key_packets(packets, large_packets))
    shots, in_doubt = _judge_keyframes(keyframes, sorted(large_packets), frame_ticks)
    margin = 1.5 * frame_ticks

    doubted = _Spans((start, stop + margin) for start, stop in in_doubt)
    around_keyframes = _Spans((stop - 2 * margin, stop + margin) for _, stop in in_doubt)
    coarse = _changes(video, lambda packets: _packets_in(packets, doubted, around_keyframes))
    candidates = []
    for change, around in _peaks(_within(coarse, doubted), _CANDIDATE_RATIO):
        if change.after - change.before < margin and change.difference >= _MIN_RATIO * around:
            shots.append(change.after)
        else:
            candidates.append(change)

    if candidates:
        key_times = [-_END, *(change.after for change in keyframes)]
        near = [(change.before - margin, change.after + margin) for change in candidates]
        needed = _Spans((key_times[bisect_right(key_times, start) - 1], stop) for start, stop in near)
        exact = _changes(video, lambda packets: _packets_in(packets, needed, _Spans(near)))
        inside = _Spans((change.before + 1, change.after + 1) for change in candidates)
        shots += [peak.after for peak, _ in _peaks(_within(exact, _Spans(near)), _MIN_RATIO) if peak.after in inside]
    return sorted(set(shots))


def _judge_keyframes(
    keyframes: list[_Change], large_packets: list[int], frame_ticks: float
) -> tuple[list[int], list[tuple[int, int]]]:
    """Return the keyframes that the encoder has put at a cut, and the stretches that may hide one."""
    if not keyframes:
        return [], [(-_END, _END)]
    distances = [round((change.after - change.before) / frame_ticks) for change in keyframes]
    longest, counts = max(*distances, 1), Counter(distances)
    shots, in_doubt = [], [(keyframes[-1].after, _END)]
    for change, distance in zip(keyframes, distances, strict=True):
        is_usual = distance >= _EARLY * longest or counts[distance] > _USUAL_SHARE * len(distances)
        is_on_schedule = round((change.after - keyframes[0].before) / frame_ticks) % longest == 0
        is_different = change.difference >= _MIN_DIFFERENCE
        if is_different and not is_usual and not is_on_schedule:
            shots.append(change.after)
        elif is_different or bisect_left(large_packets, change.before) < bisect_left(large_packets, change.after):
            in_doubt.append((change.before, change.after))
    return shots, in_doubt


def _key_packets(packets: Iterator[Any], large_packets: list[int]) -> Iterator[Any]:
    """Yield the keyframes, and list the times of the `large_packets` among the others."""
    recent: deque[int] = deque(maxlen=_RECENT_PACKETS)
    for packet in packets:
        if packet.is_keyframe or not packet.size:  # an empty packet flushes the decoder
            yield packet
            continue
        if recent and packet.pts is not None and packet.size > _LARGE_PACKET * max(recent):
            large_packets.append(packet.pts)
        recent.append(packet.size)


def _packets_in(packets: Iterator[Any], spans: _Spans, exact: _Spans) -> Iterator[Any]:
    """Yield the packets of spans that begin at keyframes. Outside `exact`, those that no others need are skipped."""
    key_time = None
    for packet in packets:
        key_time = packet.pts if packet.is_keyframe else key_time
        if not packet.size or (key_time is not None and key_time in spans and max(packet.dts or 0, key_time) in spans):
            is_exact = packet.pts is None or packet.pts in exact
            packet.stream.codec_context.skip_frame = "DEFAULT" if is_exact else "NONREF"
            yield packet


def _changes(video: Path, choose: Callable[[Iterator[Any]], Iterator[Any]]) -> list[_Change]:
    """Decode the chosen packets, and compare each frame with the next. Seeking is not exact in every container."""
    with opened_for_packets(video) as container:
        stream = picture_stream(container)
        stream.thread_type = "AUTO"
        stream.codec_context.options = {"skip_loop_filter": "all"}
        pairs = pairwise(_thumbnails(choose(container.demux(stream))))
        return [_Change(before, after, float(np.abs(old - new).mean())) for (before, old), (after, new) in pairs]


def _thumbnails(packets: Iterable[Any]) -> Iterator[tuple[int, NDArray[np.int16]]]:
    scaler: Any = VideoReformatter()
    for packet in packets:
        with suppress(av.InvalidDataError):  # a damaged frame
            for frame in (frame for frame in packet.decode() if frame.pts is not None):
                small = scaler.reformat(frame, *_THUMBNAIL, "rgb24", interpolation="POINT")
                yield frame.pts, small.to_ndarray().astype(np.int16)


def _within(changes: list[_Change], spans: _Spans) -> list[_Change]:
    """Take the difference out of each change that leaps from one span to another, or lies outside them."""
    return [change if spans.holds(change.before, change.after) else change._replace(difference=0) for change in changes]


def _peaks(changes: list[_Change], ratio: float) -> list[tuple[_Change, float]]:
    """Return the changes that stand out by this ratio, each with the larger difference of the two beside it."""
    differences = [0.0, *(change.difference for change in changes), 0.0]
    beside = map(max, differences, differences[2:])
    pairs = zip(changes, beside, strict=True)
    return [(change, around) for change, around in pairs if change.difference >= max(_MIN_DIFFERENCE, ratio * around)]
