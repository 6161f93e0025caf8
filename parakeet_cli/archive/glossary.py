"""Changing a glossary: learning terms from a corrected text or from a clip, adding them, and removing them."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from parakeet_cli.align import read_text, transcribed_with_frames
from parakeet_cli.align.anchors import spoken_words
from parakeet_cli.align.corrections import Correction, corrections_in
from parakeet_cli.align.forcing import ForcedAligner
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import OnProgress
from parakeet_cli.errors import InputError, UsageError
from parakeet_cli.events import Word
from parakeet_cli.formats.read import read_one_transcript
from parakeet_cli.formats.style import JSON
from parakeet_cli.models.interface import WindowModel
from parakeet_cli.options import MAX_HOTWORD_LETTERS, Options, Selection
from parakeet_cli.outputs.saved_recording import SavedRecording
from parakeet_cli.pipeline.sounds import MIN_FRAMES, frames_of_word, similarity, sound_from, stored_form
from parakeet_cli.system.textfile import normalised
from parakeet_cli.text.glossary import Sound, Term, changing_glossary
from parakeet_cli.text.terms import MAX_WORDS, bare_term
from parakeet_cli.text.words import normalise_word
from parakeet_cli.units import to_frames

_MAX_SOUNDS = 5  # of a term, from one model; the oldest gives way
_MAX_MISSPELLINGS = 20
_SAME_SOUND = 0.9  # a sound that is this like a stored one adds nothing
_MAX_CLIP_SECONDS = 30
_MAX_TERM_FRAMES = 50  # 4 s

Load = Callable[[], Engine]  # is called only once the files have been read, since it may download the model


def checked_spelling(text: str) -> str:
    plain = " ".join(normalised(text).split())
    if not normalise_word(plain) or not plain.isprintable() or len(plain) > MAX_HOTWORD_LETTERS:
        raise UsageError(f"a term needs letters, and at most {MAX_HOTWORD_LETTERS} characters, not {text!r:.60}")
    return plain


def terms_corrected(
    load: Load, recording: Path | None, corrected: Path, selection: Selection, options: Options, progress: OnProgress
) -> list[Term]:
    """Transcribe the recording without any glossary, and return a term for each place that the text corrects.

    Without a `recording`, the text is a JSON transcript, which names its own.
    """
    if corrected.suffix.lower() in JSON:
        saved = read_one_transcript(corrected)
        channels = list(dict.fromkeys(segment.channel for segment in saved.segments))
        # Where the glossary itself has put a term and nobody has changed it, the model's own word is taken.
        texts = {
            channel: _as_typed([word for s in saved.segments if s.channel == channel for word in s.words])
            for channel in channels
        }
        if recording and channels in ([], [None]):
            sides = [(open_recording(recording, selection), texts.get(None, []))]
        else:
            own = SavedRecording(corrected, saved)
            sides = [(own.open_channel(channel), text) for channel, text in texts.items()]
    elif recording:
        content = read_text(corrected).content
        lines = content if isinstance(content, list) else [line for cue in content.cues for line in cue.lines]
        sides = [(open_recording(recording, selection), [word.text for line in lines for word in line])]
    else:
        raise UsageError(f"{corrected} does not name its recording; give the recording first, and then the text")

    terms = []
    for opened, text in sides:
        with closing(opened), transcribed_with_frames(engine := load(), options, lambda: opened, progress) as heard:  # noqa: B023
            if heard.damage:
                raise heard.damage
            corrections = corrections_in(text, spoken_words(heard.transcript))
            if corrections is None:
                raise InputError(f"{corrected} does not belong to this recording; check the pair")
            terms += [term_of(correction, engine, heard.aligner) for correction in corrections]
    return terms


def _as_typed(words: Sequence[Word]) -> list[str]:
    texts: list[str] = []
    for before, word in zip([None, *words], words, strict=False):
        if not word.original:
            texts.append(word.text)
        elif not before or before.original != word.original:  # each word of a term has the whole of the original
            texts += word.original.split()
    return texts


def term_from_clip(load: Load, text: str, clip: Path, options: Options) -> Term:
    """Return the term with the sound of a clip in which it is said, alone or in a sentence that spells it nearly so."""
    opened: Recording = open_recording(clip, Selection(end=_MAX_CLIP_SECONDS))
    with closing(opened), transcribed_with_frames(engine := load(), options, lambda: opened) as heard:
        if heard.damage:
            raise heard.damage
        words = spoken_words(heard.transcript)
        if not 0 < len(words) <= MAX_WORDS + len(text.split()):
            found = f"{len(words)} words" if words else "no speech"
            raise InputError(f"{clip} has {found}; give a clip in which only {text!r} is said")
        written = bare_term(" ".join(word.text for word in words))
        return term_of(Correction(text, written, words[0].start, words[-1].end), engine, heard.aligner)


def term_of(correction: Correction, engine: Engine, aligner: ForcedAligner | None) -> Term:
    """Return the corrected term, with its sound if the `aligner` has kept the frames of a model that can use it."""
    sounds = []
    model = engine.model.calibration_name if isinstance(engine.model, WindowModel) else None
    if aligner and model:
        start, end = (to_frames(seconds - aligner.start) for seconds in (correction.start, correction.end))
        frames, times = aligner.frames_between(start, end)
        own = frames_of_word(frames, np.array(times, np.intp), start, end)
        sounds = [Sound(model, stored_form(own), own.shape[1])] if MIN_FRAMES <= len(own) <= _MAX_TERM_FRAMES else []
    misspellings = (correction.misheard_as,) if correction.misheard_as != correction.term else ()
    return Term(correction.term, misheard_as=misspellings, sounds=tuple(sounds))


def add_terms(path: Path | None, new: Sequence[Term]) -> list[Term]:
    """Add the terms, each merged with a stored one of the same letters. Return them, merged among themselves."""
    merged: dict[str, Term] = {}
    for term in new:
        merged[_key(term.text)] = _merged(merged.get(_key(term.text)), term)
    with changing_glossary(path) as terms:
        stored = {_key(term.text): term for term in terms}
        terms[:] = (stored | {key: _merged(stored.get(key), term) for key, term in merged.items()}).values()
    return list(merged.values())


def remove_terms(path: Path | None, texts: Sequence[str]) -> None:
    with changing_glossary(path) as terms:
        known = {_key(term.text) for term in terms}
        if missing := next((text for text in texts if _key(text) not in known), None):
            raise InputError(f"the glossary has no term {missing!r}; `parakeet glossary list` shows them")
        terms[:] = [term for term in terms if _key(term.text) not in map(_key, texts)]


def _key(text: str) -> str:
    return " ".join(normalised(text).casefold().split())


def _merged(old: Term | None, new: Term) -> Term:
    """Join two entries for one term. The newer spelling wins."""
    if not old:
        return new
    sounds = list(old.sounds)
    for sound in new.sounds:
        others = [other for other in sounds if (other.model, other.width) == (sound.model, sound.width)]
        if all(similarity(sound_from(sound), sound_from(other)) < _SAME_SOUND for other in others):
            sounds = [other for other in sounds if other not in others[: 1 - _MAX_SOUNDS]] + [sound]
    misheard_as = tuple(dict.fromkeys([*old.misheard_as, *new.misheard_as]))[-_MAX_MISSPELLINGS:]
    return Term(new.text, tuple(dict.fromkeys([*old.sounds_like, *new.sounds_like])), misheard_as, tuple(sounds))
