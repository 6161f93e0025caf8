"""Finding fillers, fragments of words and stutters, and removing them for the option `clean`.

A word stays if there is doubt.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from parakeet_cli.events import Word
from parakeet_cli.text.function_words import CONJUNCTIONS, binds_to_next, is_function_word, needs_more
from parakeet_cli.text.numbers import is_number
from parakeet_cli.text.words import LeftBehind, bare_lower, capitalised_after, split_punctuation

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
_ANSWERS = re.compile(r"u[hm] huh|uh oh|[mu]m+ hm+|ah hah?")  # two sounds that mean something together

_VOWELS = re.compile(r"[aeiouyà-æè-ïò-öø-ýαεηιουωά-ίό-ώаеёиоуыэюяіїєъ]|[^\x00-\xff\u0370-\u04ff]")
_FRAGMENT_CONFIDENCE = 0.7  # most fragments are under this, and few whole words
_FRAGMENT_LETTERS = 2  # a longer run of consonants is an abbreviation

_LONGEST_REPEAT = 5  # words; a longer one is said again on purpose
# These are doubled by grammar, as in "die die Kinder" and "turn it on on Monday", except where a clause begins.
_GRAMMATICAL_DOUBLES = {
    "en": "on off through by around along across had have do is was her this there so that",
    "de": "das dem den der die sie es",
    "nl": "het voor",
    "da": "de den det for om",
    "sv": "de den det för om",
    "el": "τα τη την της τις το τον του τους με",
    "pt": "a o para",
    "ro": "a o",
    "hu": "az egy",
    "ru": "что",
}
# After one of these verbs or a preposition, the first of two pronouns is an object: "I told you you were right".
_VERBS_BEFORE_OBJECTS = {
    "you": "tell tells told telling promise promised assure bet show showed thank remind warn warned give gave",
    "it": "do does did doing get got take took use touch move press try tried want need love hate see saw",
}
_STOPS = (".", "?", "!", "…")

# Returns how many words to remove from an index on.
_Finder = Callable[[Sequence[Word], int, str | None], int]


def without_disfluencies(words: Sequence[Word], language: str | None) -> list[Word]:
    kept = list(words)
    finders: list[_Finder] = [is_filler, is_fragment, _stutter_length]  # each may bring a repeat together for the next
    for find in finders:
        kept = _without(kept, {index + n for index in range(len(kept)) for n in range(find(kept, index, language))})
    rest = [replace(word, text=capitalised_after(before.text, word.text, language)) for before, word in pairwise(kept)]
    return kept[:1] + rest


def is_hesitation(words: Sequence[Word], language: str | None) -> bool:
    """Return True if these words are only fillers and fragments."""
    return all(is_filler(words, index, language) or is_fragment(words, index, language) for index in range(len(words)))


def filler_pattern(language: str | None) -> str:
    """Return a regular expression for the language's fillers in lower case. The page uses it too."""
    return f"{_FILLERS_EVERYWHERE}|{_FILLERS.get(language or '', 'uh')}"


def sounds_like_filler(text: str, language: str | None) -> bool:
    return bool(re.fullmatch(filler_pattern(language), bare_lower(text)))


def is_filler(words: Sequence[Word], index: int, language: str | None) -> bool:
    if not sounds_like_filler(words[index].text, language):
        return False
    bare = split_punctuation(words[index].text)[1]
    before = words[index - 1].text if index else ""
    is_unit = bare in ("mm", "hm") and is_number(before, language)
    is_pronoun = bare == "em" and before[-1:].isalnum()  # "get 'em"
    is_acronym = len(bare) > 1 and bare.isupper()
    is_name = bare in ("Em", "Ah", "Hum") and not _opens_sentence(words, index)
    pairs = (f"{words[at].text.lower()} {_key(words, at + 1)}" for at in (index - 1, index) if at >= 0)
    return not (is_unit or is_pronoun or is_acronym or is_name or any(map(_ANSWERS.fullmatch, pairs)))


def is_fragment(words: Sequence[Word], index: int, language: str | None) -> bool:
    """Return True for the beginning of a word that was broken off, like the "th" of "th the"."""
    word, key = words[index], _key(words, index)
    letters = key.rstrip("-")
    is_plain = word.text.islower() or (word.text.istitle() and _opens_sentence(words, index))
    if not (letters.isalpha() and is_plain) or _is_a_word_in_place(words, index, language):
        return False
    has_vowel = bool(_VOWELS.search(key))
    is_doubtful = word.confidence < _FRAGMENT_CONFIDENCE
    following = _key(words, index + 1)
    if following.startswith(letters) and following != key and not word.text.endswith(_STOPS):
        return key != letters or is_doubtful or not has_vowel or (len(key) == 1 and language == "en")
    return language == "en" and is_doubtful and not has_vowel and len(key) <= _FRAGMENT_LETTERS


def _is_a_word_in_place(words: Sequence[Word], index: int, language: str | None) -> bool:
    """Return True for a short word or a letter that only looks like a fragment."""
    key = _key(words, index)
    if is_function_word(key, language) or key in ("no", "dr", "mr", "ms", "tv") or is_number(key, language):
        return True
    if index and is_number(words[index - 1].text, language):  # a unit: "5 g"
        return True
    if len(key) > 1:
        return False
    is_label = not _opens_clause(words, index) and not is_function_word(_key(words, index - 1), language)  # "vitamin d"
    is_named = _key(words, index - 1) in ("a", "an") and not _key(words, index + 1).startswith(key)  # "an x ray"
    return is_label or is_named or _is_among_letters(words, index)


def _is_among_letters(words: Sequence[Word], index: int) -> bool:
    """Return True if a single letter is near others, as when a name is spelt."""
    near = [_key(words, at) for at in range(index - 2, index + 3) if _key(words, at) != _key(words, index)]
    return any(len(key) == 1 and key not in "aiouy" for key in near)


def _stutter_length(words: Sequence[Word], index: int, language: str | None) -> int:
    """Return how many words from this index on are a false start, which is then said again."""
    if _is_stuttered_word(words, index, language):
        return 1
    lengths = range(2, _LONGEST_REPEAT + 1)
    return next((count for count in lengths if _is_stuttered_phrase(words, index, count, language)), 0)


def _is_stuttered_word(words: Sequence[Word], index: int, language: str | None) -> bool:
    """Return True if a function word is said twice. Other words are doubled for emphasis: "very very", "no, no"."""
    key, following = _key(words, index), _key(words, index + 1)
    mark = split_punctuation(words[index].text)[2]
    is_repeated = following == key or (language == "en" and following.startswith(key + "'"))  # "I I'm"
    if not is_repeated or mark not in ("", ",") or _is_name(words, index):
        return False
    if len(key) == 1 and language == "en" and _is_among_letters(words, index):
        return False
    is_grammatical = key in _GRAMMATICAL_DOUBLES.get(language or "", "").split()
    if not (is_grammatical or is_function_word(key, language)):
        return False
    if is_grammatical and language != "en":  # a relative clause begins with one: "denen, die die Bahn nehmen"
        return _opens_sentence(words, index) and not mark and not binds_to_next(key, language)
    if _opens_clause(words, index) or (needs_more(key, language) and not is_grammatical):
        return True
    if mark:  # the comma may be the end of a clause: "thank you, you chose"
        return False
    if key == "that":  # "that that is" and "that that man" are grammatical
        return needs_more(_key(words, index + 2), language) or _key(words, index + 2) in ("you", "it")
    before = _key(words, index - 1)
    if key in _VERBS_BEFORE_OBJECTS:
        return before not in _VERBS_BEFORE_OBJECTS[key].split() and not binds_to_next(before, language)
    return not is_grammatical


def _is_stuttered_phrase(words: Sequence[Word], index: int, count: int, language: str | None) -> bool:
    """Return True if a phrase is said twice and then goes on. One that is meant ends there: "I know, I know."."""
    first, after = range(index, index + count), index + 2 * count
    if after >= len(words) or any(_key(words, at) != _key(words, at + count) for at in first):
        return False
    keys = [_key(words, at) for at in first]
    if not words[after - 1].text[-1].isalnum() or any(words[at].text.endswith(_STOPS) for at in first):
        return False
    if all(is_number(key, language) or len(key) == 1 for key in keys) or len(set(keys)) == 1:
        return False
    if _is_name(words, first[-1]) and not any(is_function_word(key, language) for key in keys):
        return False
    conjunctions = CONJUNCTIONS.get(language or "", ())
    may_be_chain = count == 2 and not any(needs_more(key, language) and key not in conjunctions for key in keys)
    if may_be_chain and (_key(words, after) == keys[0] or _key(words, index - 1) == keys[-1]):  # "one by one by one"
        return False
    if words[first[-1]].text.endswith(","):  # "if you can do it, do it now" is no stutter
        return _opens_clause(words, index) or needs_more(keys[-1], language)
    return True


def _key(words: Sequence[Word], index: int) -> str:
    return bare_lower(words[index].text) if 0 <= index < len(words) else ""


def _is_name(words: Sequence[Word], index: int) -> bool:
    has_capital = words[index].text[0].isupper() and _key(words, index).partition("'")[0] != "i"
    return has_capital and not _opens_sentence(words, index)


def _opens_sentence(words: Sequence[Word], index: int) -> bool:
    return not index or words[index - 1].text.endswith(_STOPS)


def _opens_clause(words: Sequence[Word], index: int) -> bool:
    if not index or not words[index - 1].text[-1].isalnum():
        return True
    return _key(words, index - 1) in CONJUNCTIONS.get(words[index].language or "", ())


def _without(words: Sequence[Word], removed: set[int]) -> list[Word]:
    kept: list[Word] = []
    left_behind = LeftBehind()
    for index, word in enumerate(words):
        if index not in removed:
            paragraph = word.paragraph if kept else words[0].paragraph
            kept.append(replace(word, text=left_behind.add_to(word.text), paragraph=paragraph))
            continue
        previous = None if _opens_sentence(kept, len(kept)) else kept[-1].text
        previous_is_first = bool(kept) and _opens_sentence(kept, len(kept) - 1)
        if (text := left_behind.remove(word.text, word.text, previous, previous_is_first)) is not None:
            kept[-1] = replace(kept[-1], text=text)
    return kept
