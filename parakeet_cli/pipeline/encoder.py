"""Running the encoder on a window's audio: cutting a span out, and placing the frames on the stream's clock."""

import math
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.features import EncoderInput
from parakeet_cli.models.interface import Encoded, EncodeRequest, WindowModel, Work
from parakeet_cli.options import Options
from parakeet_cli.pipeline.hotwords import Hotwords
from parakeet_cli.pipeline.lead_in import RecentSpeech, make_lead_in, with_lead_in
from parakeet_cli.units import FRAME_SAMPLES, HOPS_PER_FRAME, MAX_WINDOW_FRAMES, Floats, Indices

SHORT_FRAMES = 25  # a word or two, which say little about their language
SENTENCE_FRAMES = 60
_STEERING_STRENGTHS = (0.6, 0.3)  # at those two lengths
_RETRY_BUDGET = 3  # retries may encode this many times the window's first encoding, which bounds the cost of noise
_FAST_SPEED = 1.3  # for `fast`: people do speak this much faster, and beyond it the errors climb
_DITHER_DB = 14  # below the speech


@dataclass(frozen=True)
class PipelineSettings:
    """What all the windows of a stream share."""

    model: WindowModel
    options: Options
    hotwords: Hotwords | None = None

    @property
    def language_detector(self) -> LanguageVectors | None:
        """Return the model's language vectors, unless the user has given the language."""
        return None if self.options.language else self.model.vectors


class EncodedLeadIn(NamedTuple):
    all_frames: Floats  # the lead-in's, and then the span's
    last_word: str  # normalised


class Encoding(NamedTuple):
    """The encoder's output for one span. It has no frames if there was nothing to encode."""

    span: range
    frames: Floats
    times: Indices  # where each frame lies on the stream's clock
    hidden: Floats | None = None  # each frame's output of the middle layer, which shows the language
    speed: float = 1.0
    steered_to: str | None = None
    lead_in: EncodedLeadIn | None = None
    on_device: object = None


class WindowEncoder:
    """Encodes spans of one window, whose samples begin at `first_frame`, and limits how much its retries encode."""

    def __init__(
        self,
        settings: PipelineSettings,
        samples: Floats,
        first_frame: int,
        earlier: RecentSpeech = (),
        skipped: tuple[range, ...] = (),
    ) -> None:
        self.settings = settings
        self._samples = samples
        self._first_frame = first_frame
        self._earlier = earlier
        self._skipped = skipped
        self.lead_in = make_lead_in(earlier, samples) if earlier else None
        self.is_faint = bool(earlier) and self.lead_in is None  # much quieter than the speech before it
        self._language = settings.options.language
        self._lengths: list[int] = []  # the frames of each encoding so far

    @property
    def retried_frames(self) -> int:
        return sum(self._lengths[1:])

    def steered_to(self, language: str) -> "WindowEncoder":
        """Return an encoder that is steered to that language, and shares this one's budget."""
        steered = copy(self)
        steered._language = language
        return steered

    def encode(
        self,
        span: range,
        pad: tuple[int, int],
        *,
        speed: float = 1.0,
        dither: bool = False,
        trim: bool = True,
        use_lead_in: bool = True,
    ) -> Work[Encoding]:
        """Encode a span. The result is empty if the span is silent, or if the budget for retries is used up.

        `trim` allows digital zeros at the ends to be cut off.
        """
        empty = Encoding(span, np.zeros((0, 0), np.float32), np.zeros(0, np.intp))
        samples, start = self._cut(span, trim)
        if len(samples) < FRAME_SAMPLES or not (samples[0] or samples.any()):
            return empty

        lead_in_frames = 0
        if use_lead_in and self.lead_in is not None:
            samples, removed_frames = with_lead_in(self.lead_in, samples)
            lead_in_frames = len(self.lead_in) // FRAME_SAMPLES
            start += removed_frames
            pad = (0, pad[1])

        speed_to_fit = (lead_in_frames + len(span)) / MAX_WINDOW_FRAMES
        speed = max(speed * (_FAST_SPEED if self.settings.options.fast else 1), speed_to_fit)
        frame_count = math.ceil(len(samples) / FRAME_SAMPLES / speed)
        room = max(MAX_WINDOW_FRAMES - frame_count, 0) // 2
        pad = (min(pad[0], room), min(pad[1], room))
        if self._lengths and self.retried_frames + frame_count + sum(pad) > _RETRY_BUDGET * self._lengths[0]:
            return empty

        origin = start - lead_in_frames  # where the first sample lies on the stream's clock
        skipped = tuple(range(pause.start - origin, pause.stop - origin) for pause in self._pauses_in(start, span.stop))
        audio = EncoderInput(_dithered(samples) if dither else samples, pad, speed, skipped)
        encoded: Encoded = yield EncodeRequest(audio, self._steering(round(len(samples) / FRAME_SAMPLES)))
        self._lengths.append(len(encoded.frames))

        times = origin + _frame_times(encoded)
        encoding = Encoding(span, encoded.frames, times, encoded.hidden, speed, self._language, None, encoded.on_device)
        return self._with_lead_in_apart(encoding, start) if lead_in_frames else encoding

    def _pauses_in(self, start: int, stop: int) -> list[range]:
        """Return the frames to skip between these two. The first always stays, so that something is left."""
        clipped = (range(max(pause.start, start + 1), min(pause.stop, stop)) for pause in self._skipped)
        return [pause for pause in clipped if pause]

    def _cut(self, span: range, trim: bool) -> tuple[Floats, int]:
        """Return the span's samples, and the frame at which they start."""
        begin = max(span.start - self._first_frame, 0) * FRAME_SAMPLES
        end = max(span.stop - self._first_frame, 0) * FRAME_SAMPLES
        samples = self._samples[begin:end]
        if trim and len(samples) and not (samples[0] and samples[-1]):  # zeros distort the features' normalisation
            is_sound = samples != 0
            leading, trailing = int(is_sound.argmax()), int(is_sound[::-1].argmax())
            samples = samples[leading : len(samples) - trailing]
            begin += leading
        return samples, self._first_frame + round(begin / FRAME_SAMPLES)

    def _steering(self, frame_count: int) -> Floats | None:
        """Return what to add to the encoder's layers to hold it to the language. Short speech needs more."""
        vectors = self.settings.model.vectors
        if not vectors or self._language not in vectors.codes:
            return None
        strength = np.float32(np.interp(frame_count, (SHORT_FRAMES, SENTENCE_FRAMES), _STEERING_STRENGTHS))
        return np.asarray(strength * vectors.steering[vectors.codes.index(self._language)])

    def _with_lead_in_apart(self, encoding: Encoding, start: int) -> Encoding:
        """Keep only the frames from `start` on as the span's own. The decoder still gets them all."""
        first = int(encoding.times.searchsorted(start))
        return encoding._replace(
            frames=encoding.frames[first:],
            times=encoding.times[first:],
            hidden=None if encoding.hidden is None else encoding.hidden[first:],
            lead_in=EncodedLeadIn(encoding.frames, self._earlier[-1].word),
        )


def _frame_times(encoded: Encoded) -> Indices:
    """Return where each encoded frame lies in the samples, in frames. Padding and a change of speed move them."""
    times = np.rint(encoded.hops[::HOPS_PER_FRAME] / HOPS_PER_FRAME).astype(np.intp)
    return np.asarray(times[: len(encoded.frames)])


def _dithered(samples: Floats) -> Floats:
    """Add faint white noise, which brings back most of the dropped sentences that padding does not."""
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return np.asarray(samples + noise * samples.std() * 10 ** (-_DITHER_DB / 20), np.float32)
