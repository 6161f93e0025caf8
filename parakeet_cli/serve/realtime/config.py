"""The settings of a Realtime session, as `session.update` changes them."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from parakeet_cli.audio.live.pcm import PcmDecoder
from parakeet_cli.options import Options, require_choice, require_range
from parakeet_cli.serve.protocol import Refusal, field
from parakeet_cli.serve.service import Service

_FORMATS = {"audio/pcm": ("PCM_16", 24_000), "audio/pcmu": ("ULAW", 8_000), "audio/pcma": ("ALAW", 8_000)}
_BETA_FORMATS = {"pcm16": "audio/pcm", "g711_ulaw": "audio/pcmu", "g711_alaw": "audio/pcma"}
_BETA_NAMES = {
    "input_audio_transcription": "transcription",
    "turn_detection": "turn_detection",
    "input_audio_noise_reduction": "noise_reduction",
}
_PATIENCE = {"low": 2.0, "medium": 1.0, "auto": 1.0, "high": 0.5}  # by eagerness: times the waits
_SILENCE_MS = 500  # OpenAI's default
_WITHOUT_TURNS = ("gpt-live-transcribe", "gpt-realtime-whisper")  # their clients commit, and send no `turn_detection`


class Config:
    """A session's settings. `input` is OpenAI's `session.audio.input`."""

    def __init__(self, service: Service, input: dict[str, Any] | None = None) -> None:
        self._service = service
        self.include: list[str] = []
        self.input = input or {
            "format": {"type": "audio/pcm", "rate": 24_000},
            "transcription": {"model": service.engine.name},
            "turn_detection": {"type": "server_vad"},
            "noise_reduction": None,
        }
        self.fixed_wait: float | None = None  # of silence, which ends a turn whatever was said
        self.options, self.decoder = self._options(), self._decoder()
        self.ends_turns = self.input["turn_detection"] is not None

    def updated(self, session: dict[str, Any]) -> "Config":
        if field(session, "type", str) not in (None, "transcription"):
            raise Refusal("this server only transcribes; set the session's type to transcription", param="session.type")
        changes = field(field(session, "audio", dict) or {}, "input", dict) or {}
        input = deepcopy(self.input)
        for name in input.keys() & changes.keys():
            change = field(changes, name, dict)
            input[name] = (input[name] or {}) | change if change is not None and name == "transcription" else change
        model = field(field(changes, "transcription", dict) or {}, "model", str) or ""
        if model.startswith(_WITHOUT_TURNS) and "turn_detection" not in changes:
            input["turn_detection"] = None
        config = Config(self._service, input)
        config.include = field(session, "include", list) or ([] if "include" in session else self.include)
        return config

    def _options(self) -> Options:
        wanted = self.input["transcription"] or {}
        turns = self.input["turn_detection"] or {}
        languages = field(wanted, "languages", list) or [field(wanted, "language", str) or ""]
        options = self._service.options_for(
            languages, field(wanted, "prompt", str), field(wanted, "keywords", list) or []
        )
        if field(turns, "type", str) == "semantic_vad":
            eagerness = field(turns, "eagerness", str) or "auto"
            require_choice("eagerness", eagerness, tuple(_PATIENCE))
            return replace(options, eou_silence=min(max(options.eou_silence * _PATIENCE[eagerness], 0.3), 30))
        if (milliseconds := field(turns, "silence_duration_ms", int)) is None:
            milliseconds = round(_SILENCE_MS * options.eou_silence)
        require_range("silence_duration_ms", milliseconds, 0, 15_000)
        self.fixed_wait = milliseconds / 1000
        return options

    def _decoder(self) -> PcmDecoder:
        format = self.input["format"] or {}
        if (kind := field(format, "type", str) or "audio/pcm") not in _FORMATS:
            raise Refusal(f"the audio format must be one of {', '.join(_FORMATS)}", param="format")
        encoding, rate = _FORMATS[kind]
        return PcmDecoder("the audio", field(format, "rate", int) or rate, 1, encoding)


def from_beta(session: dict[str, Any]) -> dict[str, Any]:
    """Convert the session of the beta's `transcription_session.update` to that of `session.update`."""
    changes = {new: session[old] for old, new in _BETA_NAMES.items() if old in session}
    if kind := field(session, "input_audio_format", str):
        changes["format"] = {"type": _BETA_FORMATS.get(kind, kind)}
    return {**session, "audio": {"input": changes}}


def as_beta(input: dict[str, Any]) -> dict[str, Any]:
    kind = (input["format"] or {}).get("type")
    format = next((old for old, new in _BETA_FORMATS.items() if new == kind), "pcm16")
    secret = {"value": "", "expires_at": 0}  # the type requires one, and this server hands out none
    return {old: input[new] for old, new in _BETA_NAMES.items()} | {
        "input_audio_format": format,
        "client_secret": secret,
    }
