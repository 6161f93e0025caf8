"""The glossary: the user's names and terms, each with the spellings and the sounds that stand for it."""

import base64
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_data_path

from parakeet_cli.errors import InputError, reason, writing
from parakeet_cli.system.atomic import remove_leftovers, replacing
from parakeet_cli.system.identity import digest_of
from parakeet_cli.system.textfile import read_lines

MAX_TERMS = 10_000
_VERSION = 1
_LIMIT_MB = 300  # more than that many terms take, with all their sounds


class Sound(NamedTuple):
    """The encoder's frames of a term being said. They can be compared only with those of the same model."""

    model: str
    frames: bytes  # one signed byte for each dimension of each frame
    width: int  # the number of dimensions


class Term(NamedTuple):
    text: str
    sounds_like: tuple[str, ...] = ()  # spellings that the user gave
    misheard_as: tuple[str, ...] = ()  # what the model wrote where the term was said
    sounds: tuple[Sound, ...] = ()


@dataclass(frozen=True)
class Glossary:
    """Two glossaries are equal if their terms are, which the digest shows quickly."""

    terms: tuple[Term, ...] = field(default=(), compare=False, repr=False)
    digest: str = ""

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "Glossary":
        texts = [(*term[:-1], [sound.model for sound in term.sounds]) for term in terms]
        frames = (memoryview(sound.frames) for term in terms for sound in term.sounds)
        return cls(tuple(terms), digest_of(texts, *frames) if terms else "")

    def __bool__(self) -> bool:
        return bool(self.terms)


GlossaryChoice = bool | str | os.PathLike[str] | Glossary  # True stands for the user's own


def own_glossary_path() -> Path:
    return user_data_path("parakeet") / "glossary.json"


def load_glossary(choice: GlossaryChoice | None) -> Glossary:
    """Return the glossary as it is now. A file is read again only if it has changed."""
    if isinstance(choice, Glossary):
        return choice
    if not choice:
        return Glossary()
    path = own_glossary_path() if choice is True else Path(choice).expanduser()
    if not os.path.exists(path):
        if choice is True:
            return Glossary()
        raise InputError(f"there is no glossary {path}; make it with `parakeet glossary add --glossary FILE`")
    facts = path.stat()
    return _read_cached(path.absolute(), (facts.st_ino, facts.st_size, facts.st_mtime_ns))


@lru_cache(maxsize=2)
def _read_cached(path: Path, version_on_disk: object) -> Glossary:
    return Glossary.of(_read_terms(path))


def _read_terms(path: Path) -> list[Term]:
    try:
        stored = json.loads("\n".join(read_lines(path, _LIMIT_MB)))
        if stored["version"] != _VERSION:
            raise InputError(f"{path} is from a later release; upgrade parakeet, or give `no_glossary`")
        return list(map(_term_from, stored["terms"]))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else reason(error)
        raise InputError(f"{path} is not a glossary ({cause}); restore it, or give `no_glossary`") from None


def _term_from(record: Any) -> Term:
    text, sounds_like, misheard_as = record["term"], record.get("sounds_like", []), record.get("misheard_as", [])
    for spelling in [text] + sounds_like + misheard_as:  # noqa: RUF005 (which also refuses anything but a list)
        if not isinstance(spelling, str) or not spelling.isprintable() or not any(map(str.isalnum, spelling)):
            raise ValueError(f"{spelling!r:.40} is not a word")
    sounds = [
        Sound(str(own["model"]), base64.b64decode(own["frames"]), own["width"]) for own in record.get("sounds", [])
    ]
    if not all(isinstance(s.width, int) and s.width > 0 and s.frames and not len(s.frames) % s.width for s in sounds):
        raise ValueError(f"a sound of {text!r:.40} is damaged")
    return Term(text, tuple(sounds_like), tuple(misheard_as), tuple(sounds))


def _record_of(term: Term) -> dict[str, Any]:
    sounds = [sound._asdict() | {"frames": base64.b64encode(sound.frames).decode()} for sound in term.sounds]
    return {"term": term.text, "sounds_like": term.sounds_like, "misheard_as": term.misheard_as, "sounds": sounds}


@contextmanager
def changing_glossary(path: Path | None) -> Iterator[list[Term]]:
    """Yield the terms of a file, or of the user's own glossary, and save them afterwards. Others wait meanwhile.

    Each term has a line of its own, so that a team can keep the file under version control.
    """
    from filelock import FileLock

    is_own = path is None
    path = path or own_glossary_path()
    with writing(path):
        path.parent.mkdir(0o700 if is_own else 0o777, parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            terms = _read_terms(path) if os.path.exists(path) else []
            before = list(terms)
            yield terms
            if len(terms) > MAX_TERMS:
                raise InputError(
                    f"a glossary holds at most {MAX_TERMS:,} terms; remove some, or give another `glossary`"
                )
            if terms != before:
                lines = ",\n".join(json.dumps(_record_of(term), ensure_ascii=False) for term in terms)
                remove_leftovers(path.parent)
                with replacing(path, private=is_own) as file:
                    file.write(f'{{"version": {_VERSION}, "terms": [\n{lines}\n]}}\n'.encode())
