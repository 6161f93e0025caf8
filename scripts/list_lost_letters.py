"""List the words of a language that can be told without the letters that the model loses. Needs wordfreq.

python scripts/list_lost_letters.py el > parakeet_cli/text/data/el.txt
"""

import re
import sys
import unicodedata

from wordfreq import get_frequency_dict

from parakeet_cli.text.letters import LOST_LETTERS, without_lost_letters

# How much commoner a word has to be than what is left of it. The Greek sigma is always lost: a lower ratio turns "τη"
# into "της" too often, and a higher one misses common plurals. The other letters are lost only now and then,
# and at 35 the Romanian for "wife" would still take the place of that for "soya".
RATIOS = {"el": 3, "ro": 50, "ru": 50}
ALWAYS = {"și"}  # "and", which is only 13 times as common as the pronoun "i". Its neighbour tells them apart
CREDIT = """\
# Words with letters that the model loses. Made by scripts/list_lost_letters.py.
# Derived from the data of wordfreq 3.1 by Robyn Speer (https://github.com/rspeer/wordfreq), which draws on Wikipedia,
# OpenSubtitles, OSCAR, Twitter and more. This file is under CC BY-SA 4.0: https://creativecommons.org/licenses/by-sa/4.0/"""


def main(language: str) -> None:
    # The library's words are case-folded, which makes a final sigma an ordinary one, and decomposes ΐ.
    folded = get_frequency_dict(language, "small")
    frequencies = {re.sub("σ$", "ς", unicodedata.normalize("NFC", word)): often for word, often in folded.items()}
    commonest: dict[str, str] = {}
    for word in sorted(frequencies, key=frequencies.get, reverse=True):
        rest = without_lost_letters(word, language)
        is_clear = frequencies[word] >= RATIOS[language] * frequencies.get(rest, 0)
        if word.isalpha() and rest not in ("", word) and (is_clear or word in ALWAYS):
            commonest.setdefault(rest, word)
    print(CREDIT, *sorted(commonest.values()), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in LOST_LETTERS:
        sys.exit(__doc__)
    main(sys.argv[1])
