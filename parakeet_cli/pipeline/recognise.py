"""The steps that every window takes from its samples to its words: encode, decode, check the language, repair, respell.

Each function here is a generator of `Work`. It yields a request to run a network, and the batcher sends it the answer.
Windows run side by side, so one that needs the result of the window before it yields that window's future.
"""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import GapReason
from parakeet_cli.models.interface import DecoderState, Work
from parakeet_cli.pipeline import lead_in
from parakeet_cli.pipeline.chunking import PAUSE_FRAMES, Window
from parakeet_cli.pipeline.confidence import SpeechActivity, missed_speech, wordless_spans
from parakeet_cli.pipeline.decoder import Hypothesis, decode, transcribe_alone
from parakeet_cli.pipeline.encoder import Encoding, PipelineSettings, WindowEncoder
from parakeet_cli.pipeline.language import (
    UNKNOWN,
    DetectedLanguage,
    detect_language,
    find_language_change,
    has_enough_speech_to_refuse,
    steer_to_language,
    turned_out_unknown,
)
from parakeet_cli.pipeline.repair import find_overlaps, repair
from parakeet_cli.pipeline.stitching import join
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.units import FRAME_SAMPLES, Floats


class WindowResult(NamedTuple):
    words: list[DecodedWord]
    lost: tuple[tuple[range, GapReason], ...] = ()  # speech that has no words, however short it is
    noise: tuple[range, ...] = ()  # sound that is clearly not speech
    overlaps: tuple[range, ...] = ()  # where two people talk at once
    # The next window may need these three.
    language: str | None = None  # of the latest speech, in this window or before it
    state: DecoderState | None = None  # with fixed chunking
    recent_speech: lead_in.RecentSpeech = ()
    # These two are for `align` and `bench`.
    first_encoding: Encoding | None = None
    retried_frames: int = 0


Previous = Future[WindowResult]
Cached = Callable[[Work[WindowResult]], Work[WindowResult]]  # may return an earlier run's result, and skip the work


def recognise(
    settings: PipelineSettings, window: Window, samples: Floats, previous: Previous, cached: Cached | None = None
) -> Work[WindowResult]:
    """Transcribe a window, given the samples of its span."""
    if not _is_classic(settings, window):
        samples = _amplified(samples, window.gains)
    earlier = yield from _speech_for_lead_in(settings, window, samples, previous)
    encoder = WindowEncoder(settings, samples, window.span.start, earlier, window.skipped)

    work = _encode_and_decode(encoder, window, previous)
    result = yield from (cached(work) if cached else work)

    recent_speech = lead_in.extended(earlier, result.words, samples, window.span.start)
    if not recent_speech:
        recent_speech = (yield previous).recent_speech
    return result._replace(recent_speech=recent_speech)


def decode_partial(settings: PipelineSettings, span: range, samples: Floats) -> Work[list[DecodedWord]]:
    """Decode unfinished speech, padded as if a pause followed it."""
    encoder = WindowEncoder(settings, samples, span.start)
    encoding = yield from encoder.encode(span, pad=(0, PAUSE_FRAMES))
    hypothesis = yield from decode(settings, encoding)
    return _respelt(settings, hypothesis.words, encoding)


def _encode_and_decode(encoder: WindowEncoder, window: Window, previous: Previous) -> Work[WindowResult]:
    settings = encoder.settings
    encoding = yield from encoder.encode(window.span, window.pad, trim=not window.carries_state)

    change = None
    if settings.language_detector and not _is_classic(settings, window):
        change = find_language_change(settings.language_detector, window, encoding)
    if change is None:
        result = yield from _decode_one_language(encoder, window, encoding, previous)
    else:
        result = yield from _decode_two_languages(encoder, window, change, previous)

    if result.words and window.is_last:
        result.words[-1] = _with_eou_evidence(settings, result.words[-1], encoding)
    return result._replace(first_encoding=encoding, retried_frames=encoder.retried_frames)


def _decode_one_language(
    encoder: WindowEncoder, window: Window, encoding: Encoding, previous: Previous
) -> Work[WindowResult]:
    settings, vectors = encoder.settings, encoder.settings.language_detector
    activity = SpeechActivity(window, encoding)
    first = yield from _first_pass(encoder, window, encoding, activity, previous)
    words = first.words

    # Detect the language. Refuse one that the model does not know, and steer the encoder to one that it does.
    detected = DetectedLanguage(settings.options.language)
    if vectors:
        detected = yield from detect_language(vectors, encoding, words, _language_of(previous))
    may_refuse = bool(vectors) and has_enough_speech_to_refuse(window, encoding, words, activity)
    refusal = WindowResult([], lost=((window.center, "language"),), language=UNKNOWN)
    if not _is_classic(settings, window):
        if may_refuse and detected.is_unknown:
            return refusal
        if vectors and detected.code and detected.code in vectors.codes:
            encoder, words = yield from steer_to_language(encoder, window, words, detected.code)

    # Decode again whatever has low confidence, or was missed.
    had_speech = bool(words) and activity.may_be_speech(window.center)
    if settings.options.repair:
        words = yield from repair(encoder, window, words, activity)
        if may_refuse and (yield from turned_out_unknown(words, detected, _language_of(previous))):
            return refusal

    # Report the sound that still has no words, and the overlaps.
    overlaps = find_overlaps(settings.model.overlap_probe, window, encoding, activity)
    missed = [window.center] if had_speech and not words else missed_speech(window, words, activity)
    wordless = wordless_spans(window, words, min_frames=1, min_active_frames=1)
    latest_language = detected.code if words or not vectors else (yield from _language_of(previous))
    return WindowResult(
        words=_respelt(settings, [word._replace(language=detected.code) for word in words], encoding),
        lost=tuple((span, "no-words") for span in missed),
        noise=tuple(span for span in wordless if not activity.may_be_speech(span)),
        overlaps=overlaps if words else (),  # without words, it is reported as a gap
        language=latest_language,
        state=first.state if window.carries_state else None,
    )


def _first_pass(
    encoder: WindowEncoder, window: Window, encoding: Encoding, activity: SpeechActivity, previous: Previous
) -> Work[Hypothesis]:
    if window.carries_state:
        state = (yield previous).state
        return (yield from decode(encoder.settings, encoding, window.is_last, window.center, state))
    hypothesis = yield from decode(encoder.settings, encoding, flush=window.is_last)
    if encoding.lead_in and not hypothesis.words and activity.active_frames:
        # After a lead-in, the model sometimes skips a lone word.
        return (yield from transcribe_alone(encoder, window.span, window.pad))
    return hypothesis


def _decode_two_languages(
    encoder: WindowEncoder, window: Window, change: int, previous: Previous
) -> Work[WindowResult]:
    """Split the window where its language changes, and transcribe each half by itself."""
    left, right = window.split(change)
    # Both are encoded before any retry, which could use up the budget.
    left_encoding = yield from encoder.encode(left.span, left.pad)
    right_encoding = yield from encoder.encode(right.span, right.pad)
    first = yield from _decode_one_language(encoder, left, left_encoding, previous)
    second = yield from _decode_one_language(encoder, right, right_encoding, previous)
    return WindowResult(
        words=window.kept_words(join(first.words, second.words, change, change)),
        lost=first.lost + second.lost,
        noise=first.noise + second.noise,
        overlaps=first.overlaps + second.overlaps,
        language=second.language,
    )


def _respelt(settings: PipelineSettings, words: list[DecodedWord], encoding: Encoding) -> list[DecodedWord]:
    """Write the hotwords and the glossary's terms as the user spells them."""
    return settings.hotwords.respelt(words, encoding.frames, encoding.times) if settings.hotwords else words


def _with_eou_evidence(settings: PipelineSettings, word: DecodedWord, encoding: Encoding) -> DecodedWord:
    probe = settings.model.turn_probe
    log_odds = probe.log_odds(encoding.frames, encoding.hidden) if probe else None
    return word._replace(ending=word.ending._replace(is_before_pause=True, turn_log_odds=log_odds))


def _speech_for_lead_in(
    settings: PipelineSettings, window: Window, samples: Floats, previous: Previous
) -> Work[lead_in.RecentSpeech]:
    """Return the speech before a short window. A longer one needs none, and so does not wait for the one before it."""
    center_frames = settings.options.center_frames
    if window.carries_state or not lead_in.is_short(samples, center_frames):
        return ()
    earlier: lead_in.RecentSpeech = (yield previous).recent_speech
    return earlier if lead_in.is_short(samples, center_frames, earlier) else ()


def _language_of(previous: Previous) -> Work[str | None]:
    result: WindowResult = yield previous
    return result.language


def _is_classic(settings: PipelineSettings, window: Window) -> bool:
    """Return True for fixed chunking without repair, which uses the model as it is: no gain, steering or refusal."""
    return window.carries_state and not settings.options.repair


def _amplified(samples: Floats, gains: Floats | None) -> Floats:
    """Apply each frame's gain in decibels, changing gradually from the middle of one frame to the next."""
    if gains is None or not gains.any():
        return samples
    middles = (np.arange(len(gains)) + 0.5) * FRAME_SAMPLES
    factors = np.interp(np.arange(len(samples)), middles, 10 ** (gains / 20))
    return np.asarray(samples * factors, np.float32)
