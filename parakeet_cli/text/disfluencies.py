"""Removing fillers and stutters, for the option `clean`. A word stays if there is doubt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from parakeet_cli.events import Word
from parakeet_cli.text.function_words import ARTICLES_AND_PREPOSITIONS, binds_to_next
from parakeet_cli.text.words import LeftBehind, capitalised, ends_sentence, split_punctuation

_FILLERS_EVERYWHERE = "uh+m*|hm+|mm+|ähm+|euh+m?|э+(-э+)*м*|хм+"
_FILLERS = {  # these are words in some other language
    "en": "um+|erm*|ah|ahm|em",
    "de": "äh+|öhm?",
    "es": "eh+m*|em+",
    "fr": "heu|hum",
    "it": "eh+m+|eh",
    "nl": "eh+m*",
    "pt": "hum|ahn|hã|eh",
    "pl": "yy+|ee+",
    "da": "øh+m*",
    "sv": "öh+m*|eh+m*",
    "fi": "öö+",
    "hu": "öö+",
    **dict.fromkeys(("cs", "sk", "sl", "hr"), "ehm+|ee+m*"),
}
# Besides articles and prepositions, the words that nobody doubles on purpose, as "very" or "had" are.
_SUBJECTS = {
    "en": "i i'm i've i'll i'd we we're we've they they're he he's she she's it's that's you're and but or if the a",
    "de": "ich wir er und aber",
    "fr": "je j'ai il elle on c'est et mais que",
    "es": "yo y pero que",
    "it": "io e ma che",
    "nl": "ik we hij en maar",
    "pt": "eu e mas que",
    "pl": "ja i że",
    "ru": "я мы он она и",
    "uk": "я ми він вона і",
    "sv": "jag och men",
    "da": "jeg og men",
}
_OPENERS = {"en": "it you this so what when how there my", "de": "sie es du"}  # a stutter only where a sentence begins
_GRAMMATICAL_DOUBLES = {  # "die die Kinder", "turn it on on Monday"
    "en": "on off over through by around about along across",
    "de": "das dem den der die",
    "nl": "het voor",
    "da": "de den det for om",
    "sv": "de den det för om",
    "el": "τα τη την της τις το τον του τους με",
    "pt": "a o para",
    "ro": "a o",
    "hu": "az egy",
}
_VOWELS = re.compile(r"[aeiouyà-æè-ïò-öø-ýαεηιουωά-ίό-ώаеёиоуыэюяіїєъ]|[^\x00-\xff\u0370-\u04ff]")
_LONGEST_REPEAT = 4  # words; a longer one is said again on purpose
_STOPS = (".", "?", "!", "…")


def without_disfluencies(words: Sequence[Word], language: str | None) -> list[Word]:
    fluent = _without(words, {i for i in range(len(words)) if _is_filler(words, i, language)})
    kept = _without(fluent, {i + n for i in range(len(fluent)) for n in range(_stutter_length(fluent, i, language))})
    return kept[:1] + [_after(before, word, language) for before, word in pairwise(kept)]


def _after(before: Word, word: Word, language: str | None) -> Word:
    """Capitalise a word after a full stop, but not after an abbreviation, an ellipsis or a quotation."""
    is_stop = re.search(r"[^\W\d][.?!]$", before.text) and ends_sentence(before.text, None, language)
    return replace(word, text=capitalised(word.text)) if is_stop and word.text.islower() else word


def _bare_lower(word: Word) -> str:
    return split_punctuation(word.text)[1].lower()


def _opens_sentence(words: Sequence[Word], index: int) -> bool:
    return not index or words[index - 1].text.endswith(_STOPS)


def _is_filler(words: Sequence[Word], index: int, language: str | None) -> bool:
    bare = split_punctuation(words[index].text)[1]
    before = _bare_lower(words[index - 1]) if index else ""
    is_unit = bare in ("mm", "hm") and bool(index) and words[index - 1].text[-1].isalnum()  # "five mm"
    is_acronym = len(bare) > 1 and bare.isupper()
    is_name = bare.istitle() and not _opens_sentence(words, index) and bare.lower() in ("em", "ah", "hum")
    if is_unit or is_acronym or is_name or (bare == "em" and before and words[index - 1].text[-1].isalnum()):
        return False
    return bool(re.fullmatch(filler_pattern(language), bare.lower()))


def filler_pattern(language: str | None) -> str:
    """Return a regular expression for the language's fillers in lower case. The page uses it too."""
    return f"{_FILLERS_EVERYWHERE}|{_FILLERS.get(language or '', 'uh')}"


def _stutter_length(words: Sequence[Word], index: int, language: str | None) -> int:
    """Return how many words from this index on are repeated straight after."""
    if index + 1 == len(words) or (mark := split_punctuation(words[index].text)[2]) not in ("", ","):
        return 0
    code = language or ""
    keys = [_bare_lower(word) for word in words[index : index + 2 * _LONGEST_REPEAT + 1]]
    subjects = _SUBJECTS.get(code, "").split()
    small = {*ARTICLES_AND_PREPOSITIONS.get(code, ()), *subjects} - set(_GRAMMATICAL_DOUBLES.get(code, "").split())
    openers = _OPENERS.get(code, "").split() * _opens_sentence(words, index)
    is_letter = words[index].text[0].isupper() and keys[0] != "i" and not _opens_sentence(words, index)  # "plan A"
    if is_letter:
        return 0
    if keys[0] == keys[1]:
        return int(keys[0] in openers or keys[0] in (subjects if mark else small))
    for count in range(2, _LONGEST_REPEAT + 1):
        phrase = keys[:count]
        if phrase == keys[count : 2 * count] and keys[0] in (*small, *openers):
            is_chain = keys[2 * count :][:1] == keys[:1] or (
                index and _bare_lower(words[index - 1]) == phrase[-1]
            )  # "one by one by one"
            is_broken_off = count == 2 or phrase[-1] in small  # not "we will win, we will win"
            has_stop = any(word.text.endswith(_STOPS) for word in words[index : index + count])
            return count if is_broken_off and not is_chain and not has_stop else 0
    return int(_is_fragment(keys[0], words[index + 1], language) and keys[0] not in subjects)


def _is_fragment(key: str, following: Word, language: str | None) -> bool:
    """Return True for a broken-off beginning of the next word, like the "th" of "th the"."""
    letters = key.rstrip("-")
    is_no_word = key != letters or not (_VOWELS.search(key) or binds_to_next(key, language))
    return letters.isalpha() and is_no_word and split_punctuation(following.text)[1].startswith(letters)


def _without(words: Sequence[Word], removed: set[int]) -> list[Word]:
    kept: list[Word] = []
    left_behind = LeftBehind()
    for index, word in enumerate(words):
        if index not in removed:
            kept.append(replace(word, text=left_behind.add_to(word.text)))
            continue
        previous = None if _opens_sentence(kept, len(kept)) else kept[-1].text
        previous_is_first = bool(kept) and _opens_sentence(kept, len(kept) - 1)
        if (text := left_behind.remove(word.text, word.text, previous, previous_is_first)) is not None:
            kept[-1] = replace(kept[-1], text=text)
    return kept
