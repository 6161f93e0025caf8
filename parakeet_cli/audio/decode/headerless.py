"""The files of telephone systems, which have no header: only the extension says what they hold."""

from typing import NamedTuple

HEADERS = (b"RIFF", b"RF64", b".snd", b"FORM", b"OggS", b"fLaC", b"ID3\3", b"ID3\4")  # no bare samples begin so


class Headerless(NamedTuple):
    format: str  # as FFmpeg calls it
    rate: int | None = None  # unless the codec has only one

    @property
    def options(self) -> dict[str, str]:
        return {"sample_rate": str(self.rate)} if self.rate else {}


EXTENSIONS = {
    **dict.fromkeys(("ulaw", "ul", "mulaw", "mu", "ulw", "pcmu", "g711u"), Headerless("mulaw", 8000)),
    **dict.fromkeys(("alaw", "al", "alw", "pcma", "g711a"), Headerless("alaw", 8000)),
    **dict.fromkeys(("sln", "slin"), Headerless("s16le", 8000)),
    **{
        f"sln{khz}": Headerless("s16le", 44_100 if khz == 44 else 1000 * khz)
        for khz in (12, 16, 24, 32, 44, 48, 96, 192)
    },
    **{name: Headerless(name) for name in ("gsm", "g722", "g729")},
    "g723": Headerless("g723_1"),
}


def headerless(extension: str, head: bytes) -> Headerless | None:
    return None if head.startswith(HEADERS) else EXTENSIONS.get(extension.removeprefix(".").lower())
