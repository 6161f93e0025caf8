"""Replacing whole words and phrases: the user's own list, and punctuation that was dictated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from parakeet_cli.events import EndOfUtterance, Event, Progress, Segment, Transcript, Word, Words
from parakeet_cli.text.words import LeftBehind, capitalised, split_punctuation, spread
from parakeet_cli.transcript.segments import is_break

PAUSE_SECONDS = 2.0  # no phrase has a longer one inside it
_BREAK, _OPENERS, _STOPS = "\n", ("(", "“", "„", "«", "¿", "¡"), (".", "?", "!")
_SPOKEN = {
    "en": {
        ",": "comma", ".": "period|full stop", "?": "question mark", "!": "exclamation mark|exclamation point",
        ":": "colon", ";": "semicolon|semi colon", "(": "open parenthesis|open bracket", "“": "open quote",
        ")": "close parenthesis|close bracket", "”": "close quote|end quote", _BREAK: "new paragraph|new line",
    },
    "de": {
        ",": "komma", ".": "punkt", "?": "fragezeichen", "!": "ausrufezeichen|ausrufungszeichen", ":": "doppelpunkt",
        ";": "semikolon|strichpunkt", "(": "klammer auf", ")": "klammer zu", _BREAK: "neuer absatz|neue zeile",
    },
    "fr": {
        ",": "virgule", ".": "point|point final", "?": "point d'interrogation", "!": "point d'exclamation",
        ":": "deux points", ";": "point virgule", "(": "ouvrez la parenthèse|ouvrir la parenthèse",
        ")": "fermez la parenthèse|fermer la parenthèse", _BREAK: "nouveau paragraphe|à la ligne|nouvelle ligne",
    },
    "es": {
        ",": "coma", ".": "punto|punto final|punto y seguido", "?": "signo de interrogación|cerrar interrogación",
        "!": "signo de exclamación|cerrar exclamación", "¿": "abrir interrogación", "¡": "abrir exclamación",
        ":": "dos puntos", ";": "punto y coma", "(": "abrir paréntesis", ")": "cerrar paréntesis",
        _BREAK: "nuevo párrafo|nueva línea", "." + _BREAK: "punto y aparte",
    },
}  # fmt: skip
# After one of these, the mark is talked about and not dictated: "a comma", "the period".
_ARTICLES = {
    "en": ("a", "an", "the"),
    "de": ("ein", "einen", "einem", "der", "den", "dem", "zum"),
    "fr": ("un", "une", "le", "la", "au", "du", "ce"),
    "es": ("un", "una", "el", "la", "en", "a", "al"),
}
# These are nouns too, which they stay between a determiner and the rest of their clause: "the grace period expires".
_NOUNS = ("period", "colon", "punkt", "point", "punto")
_NOUN_PHRASE_WORDS = 3
_DETERMINERS = {
    "en": "a an the this that each every my your his her its our their",
    "de": "ein einen einem der den dem zum dieser diesen diesem jeder jeden kein keinen",
    "fr": "un le au du ce chaque mon ton son notre votre leur",
    "es": "un el al del este ese cada mi tu su nuestro",
}
_CLAUSE_OPENERS = {
    "en": "i you he she it we they there this the then please thanks what how why when where who do but so",
    "de": "ich du er sie es wir ihr das die dann bitte danke was wie warum wann wo wer aber",
    "fr": "je j'ai tu il elle on nous vous ils elles c'est le la les merci comment pourquoi quand mais",
    "es": "yo tú él ella nosotros ellos el la los las gracias qué cómo cuándo dónde pero luego",
}
_BREATH_SECONDS = 0.4

Phrase = tuple[str, ...]


class Rewritten(NamedTuple):
    source: int  # the index of the word that it begins at
    word: Word


def phrase_of(text: str) -> Phrase:
    """Normalise a phrase, so that case, hyphens and the punctuation around each word do not count."""
    keys = (split_punctuation(word)[1].casefold().replace("’", "'") for word in text.replace("-", " ").split())
    return tuple(filter(None, keys))


class _Output:
    """The rewritten words so far, and what is waiting to be given to the next one."""

    def __init__(self) -> None:
        self.words: list[Rewritten] = []
        self._left_behind = LeftBehind()
        self.opens_paragraph = False
        self._is_last_unchanged = False  # the last word still has the model's own punctuation

    @property
    def last(self) -> Word | None:
        return self.words[-1].word if self.words else None

    def add_words(self, source: int, words: list[Word]) -> None:
        for word in words:
            text = self._left_behind.add_to(word.text)
            paragraph = self.opens_paragraph or word.paragraph
            self.words.append(Rewritten(source, replace(word, text=text, paragraph=paragraph)))
            self.opens_paragraph, self._is_last_unchanged = False, True

    def add_punctuation(self, mark: str, end: float) -> None:
        """Add a dictated mark. It replaces the punctuation that the model put there."""
        if mark in _OPENERS:
            self._left_behind.opening += mark
            return
        self.opens_paragraph |= mark.endswith(_BREAK)
        self._left_behind.needs_capital |= mark.endswith((*_STOPS, _BREAK))
        if self.last and (closing := mark.rstrip(_BREAK)):
            keeps_punctuation = closing in ")”" and not self._is_last_unchanged  # as in "full stop, close quote"
            text = self.last.text if keeps_punctuation else self.last.text.rstrip(",.?!;:")
            self._change_last(replace(self.last, text=text + closing, end=end))

    def remove(self, first: Word, last: Word) -> None:
        self.opens_paragraph |= bool(first.paragraph)
        before = self.last
        if not before or before.text.endswith(_STOPS) or before.speaker != first.speaker:
            self._left_behind.remove(first.text, last.text, None, previous_is_first=False)
            return
        # Earlier words may have gone out already, so a capital has to show where a sentence begins.
        text = self._left_behind.remove(first.text, last.text, before.text, not before.text[0].islower())
        if text is not None and text != before.text:
            self._change_last(replace(before, text=text))

    def _change_last(self, word: Word) -> None:
        self.words[-1] = self.words[-1]._replace(word=word)
        self._is_last_unchanged = False


class Replacements:
    def __init__(self, listed: Mapping[str, str], spoken_punctuation: bool) -> None:
        self._listed = {phrase_of(old): new.split() for old, new in listed.items()}
        self._marks = {
            code: {phrase_of(name): mark for mark, names in table.items() for name in names.split("|")}
            for code, table in (_SPOKEN if spoken_punctuation else {}).items()
        }
        phrases = [*self._listed, *(phrase for table in self._marks.values() for phrase in table)]
        self._may_change_the_last = bool(self._marks) or not all(self._listed.values())
        self._beginnings = {phrase[:count] for phrase in phrases for count in range(1, len(phrase))}

    def rewrite(self, words: Sequence[Word], may_go_on: bool = False) -> tuple[list[Rewritten], int]:
        """Return the rewritten words, and how many of the given ones they use up.

        If more words may follow, the last ones are left unused while they could still change.
        """
        output, used = self._apply(words, may_go_on)
        if may_go_on and self._may_change_the_last:
            return _before_the_last(output.words, words)
        return output.words, used

    def ends_with_break(self, words: Sequence[Word]) -> bool:
        """Return True if "new line" or the like comes after the last word that is written."""
        return self._apply(words, may_go_on=False)[0].opens_paragraph

    def _apply(self, words: Sequence[Word], may_go_on: bool) -> tuple[_Output, int]:
        output = _Output()
        index = 0
        while index < len(words):
            count, new, may_be_longer = self._match(words, index, output.last)
            if isinstance(new, str) and count == 1 and _may_be_a_noun(words[index], output.words):
                if index + 1 == len(words):
                    may_be_longer = True
                elif _goes_on(words[index], words[index + 1]):
                    new = None
            if may_be_longer and may_go_on:
                break
            first = words[index]
            last = words[index + count - 1]
            if isinstance(new, str) and (output.last or new in (*_OPENERS, _BREAK)):
                output.add_punctuation(new, last.end)
            elif new == []:
                output.remove(first, last)
            else:
                output.add_words(index, _replaced([new] if isinstance(new, str) else new, first, last, output.last))
            index += count
        return output, index

    def _match(
        self, words: Sequence[Word], index: int, before: Word | None
    ) -> tuple[int, list[str] | str | None, bool]:
        """Find the longest phrase at this index.

        Return its length, its new words or its punctuation mark, and whether later words could make a longer one.
        """
        code = words[index].language or "en"
        marks = {} if before and before.text.casefold() in _ARTICLES.get(code, ()) else self._marks.get(code, {})
        phrase: Phrase = ()
        best: tuple[int, list[str] | str | None] = 1, None
        for at in range(index, len(words)):
            is_apart = words[at].start - words[at - 1].end > PAUSE_SECONDS or words[at].speaker != words[index].speaker
            if at > index and is_apart:
                return *best, False
            phrase += phrase_of(words[at].text)
            if phrase in self._listed or phrase in marks:
                best = at + 1 - index, self._listed.get(phrase, marks.get(phrase))
            if phrase not in self._beginnings:
                return *best, False
        return *best, True


def replacements_for(listed: Mapping[str, str], spoken_punctuation: bool) -> Replacements | None:
    """Return the replacements, or None if there is nothing to replace."""
    return Replacements(listed, spoken_punctuation) if listed or spoken_punctuation else None


def _may_be_a_noun(word: Word, done: list[Rewritten]) -> bool:
    return word.text.casefold() in _NOUNS and _is_in_a_noun_phrase(done, word.language)


def _is_in_a_noun_phrase(done: list[Rewritten], language: str | None) -> bool:
    """Return True if the next word may belong to a noun phrase, because a determiner came just before it."""
    recent = takewhile(str.isalpha, (word.text.casefold() for _, word in done[: -_NOUN_PHRASE_WORDS - 1 : -1]))
    return not set(recent).isdisjoint(_DETERMINERS.get(language or "en", "").split())


def _goes_on(word: Word, following: Word) -> bool:
    opens = split_punctuation(following.text)[1] in _CLAUSE_OPENERS.get(word.language or "en", "").split()
    return following.text[0].islower() and following.start - word.end < _BREATH_SECONDS and not opens


def _before_the_last(done: list[Rewritten], words: Sequence[Word]) -> tuple[list[Rewritten], int]:
    """Cut the result before its last unchanged word, so that starting again from that word changes nothing."""
    for count in reversed(range(len(done))):
        source, word = done[count]
        follows_an_article = count and any(done[count - 1].word.text.casefold() in a for a in _ARTICLES.values())
        recent = done[max(count - _NOUN_PHRASE_WORDS, 0) : count]
        if word == words[source] and not follows_an_article and not _is_in_a_noun_phrase(recent, word.language):
            return done[:count], source
    return [], 0


def _replaced(texts: list[str] | None, first: Word, last: Word, before: Word | None) -> list[Word]:
    if not texts:
        return [first]
    (lead, bare, _) = split_punctuation(first.text)
    tail = split_punctuation(last.text)[2]
    new = list(texts)
    if bare[:1].isupper() and new[0].islower() and (not before or before.text.endswith(_STOPS)):
        new[0] = capitalised(new[0])
    new[0] = lead + new[0]
    new[-1] += tail.removeprefix(".") if new[-1].endswith(".") else tail
    return spread(new, replace(first, confidence=1.0), first.start, last.end)


class Replacer:
    """Replaces phrases in one channel. It holds back only words that may yet begin a phrase, or get a dictated mark."""

    def __init__(self, replacements: Replacements, channel: int | None) -> None:
        self._replacements, self._channel = replacements, channel
        self._waiting: list[Word] = []

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Words):
            self._waiting += event.words
            return self._release(may_go_on=True)
        if isinstance(event, EndOfUtterance):
            return [*self.finish(), event]
        if isinstance(event, Progress) and self._waiting:
            is_over = event.time > self._waiting[-1].end + PAUSE_SECONDS
            return [*self.finish(), event] if is_over else [Progress(min(event.time, self._waiting[0].start))]
        return [event]

    def finish(self) -> list[Event]:
        return self._release(may_go_on=False)

    def _release(self, may_go_on: bool) -> list[Event]:
        words, used = self._replacements.rewrite(self._waiting, may_go_on)
        self._waiting = self._waiting[used:]
        turns = groupby((word for _, word in words), key=lambda word: word.speaker)
        return [Words(tuple(turn), self._channel) for _, turn in turns]


def replaced_in(transcript: Transcript, replacements: Replacements) -> Transcript:
    """Replace phrases in a finished transcript. Segments break where they did, except beside a changed word."""
    segments: list[Segment] = []
    for channel in dict.fromkeys(segment.channel for segment in transcript.segments):
        owners = [s for s in transcript.segments if s.channel == channel for _ in s.words]
        old = [word for s in transcript.segments if s.channel == channel for word in s.words]
        new, starts = replacements.rewrite(old)[0], [0]
        for index, ((before, first), (after, second)) in enumerate(pairwise(new), 1):
            is_changed = (first, second) != (old[before], old[after]) or after != before + 1
            if is_break(first, second) if is_changed else owners[before] is not owners[after]:
                starts.append(index)
        for start, stop in pairwise([*starts, len(new)] if new else []):
            owner = owners[new[stop - 1].source]
            words = tuple(word for _, word in new[start:stop])
            is_its_end = stop == len(new) or owners[new[stop].source] is not owner
            segments.append(replace(owner, words=words) if is_its_end else Segment(words, channel))
    return replace(transcript, segments=tuple(sorted(segments, key=lambda s: (s.start, s.channel or 0))))
