"""The runs on the scripted model whose output, as a release wrote it, is kept in `transcripts/`."""

from pathlib import Path

import numpy as np
import soundfile

from tests.models.graphs import write_voice
from tests.scripted import RATE, speak, tone

RUNS = {
    "plain": ["transcribe", "talk.wav"],
    "eou": ["transcribe", "talk.wav", "--eou"],
    "channels": ["transcribe", "call.wav", "--split-channels", "--eou"],
    "several": ["transcribe", "talk.wav", "call.wav", "--channel", "1"],
    "speakers": ["transcribe", "talk.wav", "--speakers", "--speaker-model", "voice.onnx", "--eou", "--language", "en"],
}


def write():
    """Two sentences with a wordless sound between them, and a call with a side on each channel."""
    talk = [speak("_ One two three six. _2"), tone(350, 20), speak("_2.4 Seven eight, café ten. _")]
    soundfile.write("talk.wav", np.concatenate(talk), RATE)
    write_voice(Path("voice.onnx"))
    call = [speak("One six. _4 two six. _"), speak("_2.4 Seven ten. _3.2")]
    soundfile.write("call.wav", np.stack(call, axis=1), RATE)
