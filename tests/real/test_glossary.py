"""Terms that are found by their sound, with the real model."""

from pathlib import Path

import pytest
import soundfile

from parakeet_cli.about import EXAMPLE
from tests.places import read, speech

pytestmark = pytest.mark.real


def test_a_name_that_is_corrected_once_is_right_in_other_sentences(command, model, utterances):
    _, first, *later = (row for row in utterances("clean", "61-70970") if "FITZOOTH" in row["text"])
    soundfile.write("a.wav", first["samples"], 16_000)
    Path("a.txt").write_text(first["text"])
    assert command("glossary", "learn", "a.wav", "a.txt").out.startswith("Fitzooth\t")
    plain, taught = ([model.transcribe(row["samples"], glossary=on).text for row in later] for on in (False, True))
    assert all("Fitzooth" in text for text in taught) and not all("Fitzooth" in text for text in plain)
    assert model.transcribe(EXAMPLE, glossary=True) == model.transcribe(EXAMPLE)


def test_a_clip_teaches_a_spelling_that_does_not_suggest_the_sound(command, model):
    recording = speech("printed") / "printing.opus"
    soundfile.write("clip.wav", read(recording, start=305.6, end=306.5), 16_000)
    assert command("glossary", "add", "Ienson", "clip.wav").code == 0
    (word,) = (w for w in model.transcribe(recording, start=352, end=358, glossary=True).words if w.original)
    assert word.text == word.original.replace("Jensen", "Ienson") != word.original
