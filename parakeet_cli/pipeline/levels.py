"""Measuring how loud each frame is. Levels are relative to the audio around them, so the volume does not matter."""

from collections import deque

import numpy as np

from parakeet_cli.models.features import emphasise_frames
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Flags, Floats, percentiles, runs, spectrum

ACTIVE_LEVEL = 0.5  # a frame above this is loud enough to be a syllable
PAUSE_LEVEL = 0.3  # and one below this is part of a pause
WORD_FRAMES = 6  # about half a second, which is the length of a word
SECOND_FRAMES = 13
PHRASE_FRAMES = 36  # about 3 s, which gives the model enough context

_BAND_STARTS_HZ = (80, 400, 800, 1600, 3200)  # about an octave each, so that hum or hiss fills only some
_BAND_BINS = np.array(_BAND_STARTS_HZ) * FRAME_SAMPLES // SAMPLE_RATE
_BANDS, _VOWEL_BANDS, _COLUMNS = slice(1, -1), slice(1, 4), len(_BAND_BINS) + 2  # of a frame's measures
_HARMONIC_BINS = slice(_BAND_BINS[0], _BAND_BINS[3])
_PITCH_LAGS = slice(SAMPLE_RATE // 400, SAMPLE_RATE // 70)
_TAPER = np.hanning(FRAME_SAMPLES + 2)[1:-1].astype(np.float32)
_HISTORY_FRAMES = 750  # a minute
_FLOOR_PERCENTILE = 10  # speech has more than a tenth of pauses, and as much of vowels
_SPEECH_PERCENTILE = 100 - _FLOOR_PERCENTILE
_MIN_SPAN_DB = 12.0  # keeps the ripple of steady noise from being stretched into levels of speech
_DYNAMIC_RANGE_DB = 70  # a band this far under the loudest holds only rounding noise
_AUDIBLE_DB = 7.0  # steady noise does not rise this far over its own floor, in any band
_VOICE_DB = 8.0  # and a voice rises further
_PAUSE_DEPTH_DB = 20.0  # over music or noise, a shallower dip is no proof of a pause
_SKIPPABLE_LEVEL = 0.4  # takes in the breaths of a pause, and stays under the level of a syllable

_QUIET_VOICE_DB = 15.0  # the model copes with a voice that is less than this below the others
_LEFT_DB = 6.0  # this much of the difference is left, since the noise is raised with the voice
_PERIODIC = 0.4  # vowels are over this; breaths, clicks and rustling are not

_VAD_FRAMES = 64  # noise that starts and stays becomes the floor within 5 s
_DROPOUT_SHARE = 16  # the floor is the top of the quietest sixteenth, so one dropout does not set it
_ECHO_DB = 28.0  # breaths and reverberation lie further than this below the speech before them
_DECAY_DB = 4.0  # after a word's length, that peak fades by this much each frame, so that a quiet voice can answer


def measure(frames: Floats) -> Floats:
    """Return a row for each frame: its energy in dB, the energy in each of five bands, and its periodicity.

    The audio is pre-emphasised first. A frame of digital zeros gives NaN.
    """
    emphasised = emphasise_frames(frames)
    spectra = spectrum(emphasised * _TAPER, FRAME_SAMPLES)
    power = np.square(np.abs(spectra))
    energies = np.column_stack([np.vecdot(emphasised, emphasised), np.add.reduceat(power, _BAND_BINS, axis=1)])
    harmonics = np.zeros_like(spectra)
    harmonics.real[:, _HARMONIC_BINS] = power[:, _HARMONIC_BINS] ** 0.7  # flattened a little
    correlation = np.fft.irfft(harmonics)
    periodicity = correlation[:, _PITCH_LAGS].max(axis=1) / (correlation[:, 0] + 1e-30)
    rows = np.column_stack([10 * np.log10(energies + 1e-20), periodicity]).astype(np.float32)
    faint = np.flatnonzero(energies[:, 0] == 0)
    rows[faint[~frames[faint].any(axis=1)]] = np.nan
    return rows


def smooth(levels: Floats, frames: int = 5) -> Floats:
    """Return the moving average over that many frames."""
    return (np.convolve(_with_edges(levels, frames // 2), np.ones(frames), "valid") / frames).astype(np.float32)


class LevelHistory:
    """The measures of the latest minute, addressed by frame."""

    def __init__(self) -> None:
        self.end = 0
        self._rows = np.zeros((0, _COLUMNS), np.float32)
        self._scaled: Floats | None = None

    def extend(self, rows: Floats) -> None:
        self._rows = np.concatenate([self._rows, rows], dtype=np.float32)[-_HISTORY_FRAMES:]
        self.end, self._scaled = self.end + len(rows), None

    def levels(self, span: range) -> Floats:
        """Return each frame's loudness, with the 10th percentile at 0 and the 90th at 1. Digital zeros are 0."""
        return self._scale()[self._slice(span), 0]

    def voice_levels(self, span: range) -> Floats:
        """Return levels that also count the lowest band. After pre-emphasis, an "m" or an "n" looks like a pause."""
        return np.asarray(self._scale()[self._slice(span), :2].mean(axis=1))

    def gains(self, span: range) -> Floats:
        """Return the decibels that raise a quiet voice. Beside a loud one, the model would take it for silence."""
        return self._scale()[self._slice(span), 2]

    def zeros(self, span: range) -> Flags:
        return np.asarray(np.isnan(self._rows[self._slice(span), 0]))

    def audible(self, span: range) -> Flags:
        """Flag the frames that stand out from the noise floor of this span. Hum and hiss have none."""
        bands = self._rows[self._slice(span), _BANDS]
        if not len(sounding := bands[~self.zeros(span)]):
            return np.zeros(len(bands), np.bool_)
        floor = np.maximum(percentiles(sounding, _FLOOR_PERCENTILE)[0], sounding.max() - _DYNAMIC_RANGE_DB)
        return np.asarray((bands > floor + _AUDIBLE_DB).any(axis=1))

    def surely_quiet(self, span: range) -> Flags:
        """Flag the frames that cannot hold speech: they are far quieter than it, and have no vowel or loud hiss."""
        is_far_below_speech = self._scale()[self._slice(span), 3] > _PAUSE_DEPTH_DB
        is_vowel = self.audible(span) & (self._rows[self._slice(span), -1] > _PERIODIC)
        is_hiss = self.levels(span) >= ACTIVE_LEVEL  # a final "s" is as silent as a pause in the lowest band
        return np.asarray((self.voice_levels(span) < _SKIPPABLE_LEVEL) & is_far_below_speech & ~is_vowel & ~is_hiss)

    def _scale(self) -> Floats:
        """Return four columns for each frame: its level, that of its lowest band, its gain, and its dB below speech."""
        if self._scaled is None:
            self._scaled = np.zeros((len(self._rows), 4), np.float32)
            self._scaled[:, 3] = np.inf  # for digital zeros
            if (sounding := ~np.isnan(self._rows[:, 0])).any():
                self._scaled[:, 2] = _gains(self._rows[:, _VOWEL_BANDS].max(axis=1), self._rows[:, -1])
                evened = (self._rows[:, :2] + self._scaled[:, 2:3])[sounding]
                low, high = percentiles(evened, _FLOOR_PERCENTILE, _SPEECH_PERCENTILE)
                self._scaled[sounding, :2] = (evened - low) / np.maximum(high - low, _MIN_SPAN_DB)
                self._scaled[sounding, 3] = (high - evened).max(axis=1)
        return self._scaled

    def _slice(self, span: range) -> slice:
        first = self.end - len(self._rows)
        return slice(span.start - first, max(span.stop - first, 0))


def _gains(loudness: Floats, periodicity: Floats) -> Floats:
    """Return a gain for each frame of a long quiet stretch, if a word's worth of vowels stands out from its floor."""
    peaks = _sliding(np.maximum, np.fmax(loudness, np.fmin.reduce(loudness)))
    envelope = _sliding(np.minimum, peaks)  # follows the peaks, and fills in dips of under a second
    gain = np.zeros(len(loudness), np.float32)
    (loud,) = percentiles(envelope, _SPEECH_PERCENTILE)
    for valley in runs(envelope < loud - _QUIET_VOICE_DB):
        whole = slice(valley.start, valley.stop)
        inner = slice(valley.start + WORD_FRAMES // 2, max(valley.stop - WORD_FRAMES // 2, 0))  # without the loud tails
        quiet = loudness[inner]
        periodic = quiet[periodicity[inner] > _PERIODIC]
        if len(periodic) <= WORD_FRAMES:  # as in most pauses
            continue
        (floor,) = percentiles(quiet[~np.isnan(quiet)], _FLOOR_PERCENTILE)
        if len(vowels := periodic[periodic > floor + _VOICE_DB]) > WORD_FRAMES:
            (level,) = percentiles(vowels, _SPEECH_PERCENTILE)
            gain[whole] = np.maximum(loud - _LEFT_DB - np.maximum(envelope[whole], level), 0)
    return gain


def _sliding(pick: np.ufunc, values: Floats) -> Floats:
    """Return the highest or the lowest value in the second around each frame."""
    padded = _with_edges(values, SECOND_FRAMES // 2)
    return np.asarray(pick.reduce([padded[at : at + len(values)] for at in range(SECOND_FRAMES)]))


def _with_edges(values: Floats, frames: int) -> Floats:
    return np.concatenate([values[:1].repeat(frames), values, values[-1:].repeat(frames)])


class Vad:
    """Voice activity detection, which decides as each frame arrives whether somebody may be speaking."""

    def __init__(self) -> None:
        self._recent: deque[Floats] = deque(maxlen=_VAD_FRAMES)
        self._sounding = 0

    def push(self, row: Floats) -> bool:
        if np.isnan(row[0]):
            self._sounding = 0
            return False
        self._sounding += 1
        self._recent.append(row[_BANDS])
        recent = np.array(self._recent)
        floor = np.sort(recent, axis=0)[len(recent) // _DROPOUT_SHARE]
        fading = _DECAY_DB * np.maximum(np.arange(len(recent)) - WORD_FRAMES - 1, 0)
        peak = (recent.max(axis=1)[::-1] - fading).max()
        loud = (row[_BANDS] > floor + _VOICE_DB) & (row[_BANDS] > peak - _ECHO_DB)
        # Sound after digital silence has no floor to be judged by.
        return bool(loud.any()) or self._sounding <= WORD_FRAMES
