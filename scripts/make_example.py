"""Synthesise examples/lighthouse.flac from the text beside it.

    python scripts/make_example.py

Needs piper-tts, huggingface-hub, soundfile and soxr.
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
EXAMPLE = Path(__file__).parent.parent / "examples" / "lighthouse.flac"
RATE = 16_000
PAUSE_SECONDS = 0.4
NOISE_RMS = 0.0005  # a quiet room, since real recordings have no digital silence


def main() -> None:
    files = [hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json")]
    text = EXAMPLE.with_suffix(".txt").read_text("utf-8")
    pause = np.zeros(int(PAUSE_SECONDS * RATE), np.float32)
    parts = [pause[: len(pause) // 2]]
    for sentence in PiperVoice.load(*files).synthesize(text, SynthesisConfig(volume=0.7)):
        parts += [soxr.resample(sentence.audio_float_array, sentence.sample_rate, RATE), pause]
    speech = np.concatenate(parts)
    soundfile.write(EXAMPLE, speech + np.random.default_rng(0).normal(0, NOISE_RMS, len(speech)), RATE)


if __name__ == "__main__":
    main()
