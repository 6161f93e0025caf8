"""Learning a voice from a clip or from a transcript's speaker, and naming the speakers of saved transcripts."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from parakeet_cli.batch.saving import amend
from parakeet_cli.engine.speakers import SpeakerModels
from parakeet_cli.errors import InputError, UsageError
from parakeet_cli.events import Transcript
from parakeet_cli.formats.read import read_one_transcript, read_transcripts
from parakeet_cli.formats.read.json_objects import Record, read_records
from parakeet_cli.formats.style import JSON, SUBTITLES
from parakeet_cli.formats.write.documents import speaker_of
from parakeet_cli.formats.write.json_formats import crc_of
from parakeet_cli.models.interface import SpeakerModel
from parakeet_cli.models.store.prepare import speaker_model_id
from parakeet_cli.options import Options, StoredVoice, is_numbered
from parakeet_cli.outputs.saved_recording import SavedRecording
from parakeet_cli.speakers.clusters import MIN_PIECE_SECONDS, unit
from parakeet_cli.speakers.names import Known, changing_voices, embed_clip, name_of_voice, read_clip
from parakeet_cli.speakers.pieces import cut, seconds_of
from parakeet_cli.system.identity import sha256_of
from parakeet_cli.system.textfile import encoded
from parakeet_cli.units import Floats

_MOST_PIECES = 40  # about 100 s of a speaker: more would change nothing
_STRANGER = 0.3  # the cosine under which two samples are not of one person, even down different lines


def learn(name: str, source: Path, speaker: str | None, options: Options) -> None:
    """Add a sample of this person, unless it is clearly of someone else."""
    if is_numbered(name):
        raise UsageError(f"{name!r} is how unknown speakers are called; give the person's name first")
    is_transcript = source.suffix.lower() in (*JSON, *SUBTITLES)
    if speaker and not is_transcript:
        raise UsageError(f"{source} is a clip, which has no speakers; give its transcript, or leave out {speaker!r}")
    model, known = SpeakerModels(threads=2).known(options)
    vector = (
        _speakers_vector(source, speaker, name, model) if is_transcript else embed_clip(model, read_clip(name, source))
    )
    if (other := name_of_voice(vector, known)) not in (None, name):
        raise InputError(f"that is the stored voice of {other}; check the speaker, or remove that name first")
    if max((float((own * vector).sum()) for owner, own in known if owner == name), default=1) < _STRANGER:
        raise InputError(f"that is not the stored voice of {name}; check the speaker, or choose another name")
    sample = StoredVoice(name, speaker_model_id(options.speaker_model), tuple(round(x, 5) for x in vector.tolist()))
    with changing_voices() as voices:
        if sample not in voices:
            voices.append(sample)


def forget(name: str) -> None:
    with changing_voices() as voices:
        if all(voice.name != name for voice in voices):
            raise InputError(f"no voice is stored for {name!r}; `parakeet voices list` shows the names")
        voices[:] = [voice for voice in voices if voice.name != name]


def name_speakers(path: Path, model: SpeakerModel, known: Known) -> dict[str, str]:
    """Name the numbered speakers of a saved transcript, in place. Return the new name of each."""
    before = sha256_of(path)
    transcript = read_one_transcript(path, warn=False)
    labels = dict.fromkeys(segment.speaker for segment in transcript.segments if segment.speaker)
    if not (numbered := list(filter(is_numbered, labels))):
        return {}
    vectors = _embeddings(path, transcript, [*numbered, *(name for name, _ in known if name in labels)], model)
    heard = {label: name_of_voice(vector, known) for label, vector in vectors.items()}
    # Someone may have given the name to another voice, and then knows better.
    names = {label: name for label in numbered if (name := heard.get(label)) and heard.get(name, name) == name}
    if names:
        records = read_records(path, warn=False)
        for record in records:
            _rename(record, names)
        indent = 2 if len(records) == 1 and path.read_bytes().count(b"\n") > 2 else None
        text = "".join(json.dumps(record, ensure_ascii=False, indent=indent) + "\n" for record in records)
        amend(path, encoded(text), before)
    return names


def _rename(record: Record, names: dict[str, str]) -> None:
    """Rename the speaker of a document, a segment or a word. The checksums must still show only a person's changes."""
    if (old := record.get("speaker")) in names:
        record["speaker"] = names[old]
        for field, digits in (("check", 2), ("crc", 8)):
            written, colon, rest = str(record.get(field)).partition(":")
            if written == crc_of(old)[-digits:]:
                record[field] = crc_of(names[old])[-digits:] + colon + rest
    for inner in (*record.get("segments", ()), *record.get("words", ())):
        _rename(inner, names)


def _speakers_vector(path: Path, speaker: str | None, name: str, model: SpeakerModel) -> Floats:
    transcript = read_transcripts(path)[0]
    labels = list(dict.fromkeys(filter(None, map(speaker_of, transcript.segments))))
    if not labels:
        raise InputError(f"{path} has no speakers; transcribe with `speakers`, or give a clip of {name} alone")
    speaker = speaker or (labels[0] if len(labels) == 1 else name)
    if speaker not in labels:
        raise UsageError(f"{path} has no speaker {speaker!r}; give one of {', '.join(map(repr, labels))}")
    if speaker not in (vectors := _embeddings(path, transcript, [speaker], model)):
        raise InputError(f"{speaker} says too little in {path}; choose a recording with about 10 s of that voice")
    return vectors[speaker]


def _embeddings(path: Path, transcript: Transcript, labels: Collection[str], model: SpeakerModel) -> dict[str, Floats]:
    """Return an embedding for each of these speakers who says enough, made from their longest pieces."""
    spans: dict[int | None, list[tuple[str, float, float]]] = {}
    for label in dict.fromkeys(labels):
        own = (segment for segment in transcript.segments if speaker_of(segment) == label)
        pieces = [(piece, s.channel) for s in own for piece in cut(s.words) if seconds_of(piece) >= MIN_PIECE_SECONDS]
        for piece, channel in sorted(pieces, key=lambda pair: -seconds_of(pair[0]))[:_MOST_PIECES]:
            spans.setdefault(channel, []).append((label, piece[0].start, piece[-1].end))
    recording = SavedRecording(path, transcript)
    embeddings = dict[str, list[Floats]]()
    for channel, listed in spans.items():
        vectors = model.embed(recording.pieces([span[1:] for span in listed], channel))
        for (label, start, end), vector in zip(listed, vectors, strict=True):
            embeddings.setdefault(label, []).append(vector * np.float32(end - start))
    return {label: unit(np.sum(weighted, axis=0)) for label, weighted in embeddings.items()}
