"""Reading an upload's form."""

import base64
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import BinaryIO

from starlette.datastructures import FormData, UploadFile

from parakeet_cli.options import Options
from parakeet_cli.serve.protocol import Refusal
from parakeet_cli.serve.service import Service

_FORMATS = ("json", "text", "srt", "vtt", "verbose_json", "diarized_json")
_MAX_KNOWN_SPEAKERS = 4


@dataclass(frozen=True)
class Wanted:
    file: BinaryIO
    extension: str
    options: Options
    format: str
    stream: bool
    word_times: bool
    logprobs: bool


def read_form(form: FormData, service: Service) -> Wanted:
    """Return what the form asks for. `model`, `temperature` and `chunking_strategy` are accepted and ignored."""

    def texts(name: str, choices: tuple[str, ...] = ()) -> list[str]:
        values = [value for value in (*form.getlist(name), *form.getlist(f"{name}[]")) if value != ""]
        for value in values:
            if not isinstance(value, str) or (choices and value.lower() not in choices):
                raise Refusal(f"{name} must be {' or '.join(choices) or 'text'}, not {value!r:.40}", param=name)
        return [str(value).lower() if choices else str(value) for value in values]

    if not isinstance(upload := form.get("file"), UploadFile):
        raise Refusal("file is missing; send the audio as that part of a multipart form", 400, "missing_file", "file")
    format = (texts("response_format", _FORMATS) or ["json"])[-1]
    options = service.options_for(texts("language") + texts("languages"), "\n".join(texts("prompt")), texts("keywords"))
    if format == "diarized_json":
        options = replace(
            options, speakers=True, voices=_voices(texts("known_speaker_names"), texts("known_speaker_references"))
        )
    return Wanted(
        upload.file,
        PurePath(upload.filename or "").suffix,
        options,
        format,
        stream="true" in texts("stream", ("true", "false")),
        word_times="word" in texts("timestamp_granularities", ("word", "segment")),
        logprobs="logprobs" in texts("include"),
    )


def _voices(names: list[str], references: list[str]) -> dict[str, bytes]:
    """Decode the clips of known speakers.

    Only data URLs are accepted, since the server fetches nothing and opens no path.
    """
    param = "known_speaker_references"
    if len(set(names)) != len(names) or len(names) != len(references) or len(names) > _MAX_KNOWN_SPEAKERS:
        raise Refusal(f"give one reference for each of at most {_MAX_KNOWN_SPEAKERS} different names", param=param)
    voices = {}
    for name, reference in zip(names, references, strict=True):
        kind, _, data = reference.partition(";base64,")
        try:
            voices[name] = base64.b64decode(data if kind.startswith("data:") else "")
        except ValueError:
            voices[name] = b""
        if not voices[name]:
            raise Refusal("a reference must be a data URL, such as data:audio/wav;base64,...", param=param)
    return voices
