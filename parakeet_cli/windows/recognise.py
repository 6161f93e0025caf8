"""The path of every window, from its samples to its words. Start reading here."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from parakeet_cli.decode.words import DecodedWord, join
from parakeet_cli.events import GapReason
from parakeet_cli.models.interface import State, Work
from parakeet_cli.units import FRAME_SAMPLES, Floats
from parakeet_cli.windows.chunkers import PAUSE_FRAMES, Window
from parakeet_cli.windows.credibility import GAP_ACTIVE_FRAMES, Motion, find_holes, is_invented, missed_words
from parakeet_cli.windows.language import UNKNOWN, Identified, find_change, identify, is_made_up, is_sentence, steer
from parakeet_cli.windows.lead_in import Speech, after, is_short
from parakeet_cli.windows.overlap import find_overlaps, with_newcomer
from parakeet_cli.windows.reader import Encoding, Pipeline, Reader
from parakeet_cli.windows.retry import fill_holes, reread


class Recognised(NamedTuple):
    words: list[DecodedWord]
    lost: tuple[tuple[range, GapReason], ...] = ()  # speech that is known to have no words, however short it is
    noise: tuple[range, ...] = ()  # sound that is clearly no speech
    language: str | None = None  # of the latest speech, in this window or before it
    state: State | None = None  # for the next window to go on from
    overlaps: tuple[range, ...] = ()
    encoding: Encoding | None = None  # the first
    retried_frames: int = 0
    speech: Speech = ()  # the latest, in this window or before it


Recall = Callable[[Work[Recognised]], Work[Recognised]]  # may answer from an earlier run, and leave the work undone


def recognise(
    pipeline: Pipeline, window: Window, samples: Floats, previous: Future[Recognised], recall: Recall | None = None
) -> Work[Recognised]:
    is_classic = window.carries and not pipeline.options.repair
    samples = samples if is_classic else _amplified(samples, window.gains)
    earlier, center_frames = Speech(), pipeline.options.center_frames
    if not window.carries and is_short(samples, center_frames):  # only then is the window before waited for
        earlier = yield from _speech_before(previous)
        earlier = earlier if is_short(samples, center_frames, earlier) else ()
    work = _read(Reader(pipeline, samples, window.span.start, earlier), window, previous, is_classic)
    result = yield from recall(work) if recall else work
    speech = after(earlier, result.words, samples, window.span.start) or (yield from _speech_before(previous))
    return result._replace(speech=speech)


def guess(pipeline: Pipeline, span: range, samples: Floats) -> Work[list[DecodedWord]]:
    """At speech that is still going on, as if a pause followed."""
    return (yield from Reader(pipeline, samples, span.start).read(span, (0, PAUSE_FRAMES))).words


def _read(reader: Reader, window: Window, previous: Future[Recognised], is_classic: bool) -> Work[Recognised]:
    """A window in which the language changes is done as two."""
    pipeline = reader.pipeline
    encoding = yield from reader.encode(window.span, window.pad, trim=not window.carries)
    vectors = None if is_classic else pipeline.vectors
    if not vectors or (seam := find_change(vectors, window, encoding)) is None:
        result = yield from _in_one_language(reader, window, encoding, previous)
    else:
        halves = []
        for half in window.split(seam):  # both before any retry, which could use up the budget
            halves.append((half, (yield from reader.encode(half.span, half.pad))))
        first = yield from _in_one_language(reader, *halves[0], previous)
        second = yield from _in_one_language(reader, *halves[1], previous)
        words = window.own(join(first.words, second.words, seam, seam))
        result = Recognised(
            words,
            first.lost + second.lost,
            first.noise + second.noise,
            second.language,
            overlaps=first.overlaps + second.overlaps,
        )
    if result.words and window.last:
        probe = pipeline.model.turn_probe
        evidence = probe.evidence(encoding.frames, encoding.middle) if probe else None
        result.words[-1] = result.words[-1]._replace(before_quiet=True, turn_evidence=evidence)
    return result._replace(encoding=encoding, retried_frames=sum(reader.encoded[1:]))


def _in_one_language(
    reader: Reader, window: Window, encoding: Encoding, previous: Future[Recognised]
) -> Work[Recognised]:
    options, vectors, motion = reader.pipeline.options, reader.pipeline.vectors, Motion(window, encoding)
    part, carried = (window.center, (yield previous).state) if window.carries else (None, None)
    first = yield from reader.decode(encoding, window.last, part, carried)
    if encoding.with_lead_in is not None and not first.words and len(motion.active):
        # After other speech, the model may pass over a lone word.
        first = yield from reader.read(window.span, window.pad)
    identified = Identified(options.language)
    if vectors:
        identified = yield from identify(vectors, encoding, first.words, _language_of(previous))
    words, language = first.words, identified.language
    is_speech = motion.may_be_speech if is_sentence(encoding, words) else motion.is_speech
    may_refuse = bool(vectors) and is_speech(window.center) and len(motion.active) >= GAP_ACTIVE_FRAMES
    refused = Recognised([], ((window.center, "language"),), language=UNKNOWN)
    if options.repair or not window.carries:
        if identified.is_unknown and may_refuse:
            return refused
        if vectors and language and language in vectors.codes:
            reader, words = yield from steer(reader, window, words, language)
    overlaps = find_overlaps(reader.pipeline.model.overlap_probe, window, encoding, motion)
    was_heard = bool(words) and motion.may_be_speech(window.center)
    if options.repair:
        words = yield from reread(reader, window, [] if is_invented(words, window, motion) else words)
        words = yield from fill_holes(reader, window, words, motion)
        for overlap in overlaps:
            words = window.own((yield from with_newcomer(reader, window, words, overlap)))
        if may_refuse and (yield from is_made_up(words, identified, _language_of(previous))):
            return refused
    missed = [window.center] if was_heard and not words else missed_words(window, words, motion)
    return Recognised(
        [word._replace(language=language) for word in words],
        lost=tuple((hole, "no-words") for hole in missed),
        noise=tuple(hole for hole in find_holes(window, words, 1, 1) if not motion.may_be_speech(hole)),
        language=language if words or not vectors else (yield from _language_of(previous)),
        state=first.state if window.carries else None,
        overlaps=overlaps if words else (),  # without words it is a gap
    )


def _language_of(previous: Future[Recognised]) -> Work[str | None]:
    result: Recognised = yield previous
    return result.language


def _speech_before(previous: Future[Recognised]) -> Work[Speech]:
    result: Recognised = yield previous
    return result.speech


def _amplified(samples: Floats, gains: Floats | None) -> Floats:
    """The gain changes gradually from the middle of one frame to the next."""
    if gains is None or not gains.any():
        return samples
    middles = (np.arange(len(gains)) + 0.5) * FRAME_SAMPLES
    return np.asarray(samples * np.interp(np.arange(len(samples)), middles, 10 ** (gains / 20)), np.float32)
