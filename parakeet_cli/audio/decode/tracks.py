"""Which audio track to transcribe: the one that players take or, if that is silent, the first with sound."""

from contextlib import suppress
from typing import Any

import av
import numpy as np
from av.container import InputContainer

_SILENT = 0.001  # of full scale: under this there is only dither


def choose_track(container: InputContainer, can_rewind: bool) -> int:
    """Counted from 1. It reads on in the container only if there is a choice, and it `can_rewind`."""
    tracks = container.streams.audio
    by_preference = sorted(range(len(tracks)), key=lambda n: av.stream.Disposition.default not in tracks[n].disposition)
    if len(tracks) == 1 or not can_rewind:
        return by_preference[0] + 1
    sounding, resamplers = set(), {track.index: av.AudioResampler("flt") for track in tracks}
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(*tracks):
            if (index := packet.stream.index) not in sounding:
                with suppress(av.FFmpegError, ValueError):
                    decoded: list[Any] = packet.decode()
                    frames = (out for frame in decoded for out in resamplers[index].resample(frame))
                    sounding |= {index for frame in frames if np.abs(frame.to_ndarray()).max() > _SILENT}
            if tracks[by_preference[0]].index in sounding:
                break
    return next((n for n in by_preference if tracks[n].index in sounding), by_preference[0]) + 1


def track_names(container: InputContainer) -> tuple[str, ...]:
    """Their titles, if those tell them apart."""
    titles = [" ".join(track.metadata.get("title", "").split()) for track in container.streams.audio]
    are_names = all(title.isprintable() and title for title in titles) and len(set(titles)) == len(titles)
    return tuple(titles if are_names else (f"Track {n}" for n in range(1, len(titles) + 1)))
