"""List the Greek words that are far commoner with a final sigma than without. Needs wordfreq.

python scripts/list_final_sigmas.py > parakeet_cli/text/final_sigmas.txt
"""

from wordfreq import get_frequency_dict

RATIO = 3  # less turns "τη" into "της" too often, and more loses common plurals
CREDIT = """\
# Greek words, each without the final sigma that it usually has. Made by scripts/list_final_sigmas.py.
# Derived from the data of wordfreq 3.1 by Robyn Speer (https://github.com/rspeer/wordfreq), whose Greek list draws on
# Wikipedia, OpenSubtitles, OSCAR and Twitter. This file is under CC BY-SA 4.0: https://creativecommons.org/licenses/by-sa/4.0/"""

frequencies = get_frequency_dict("el")  # case-folded, so a final sigma is an ordinary one
stems = (
    word[:-1]
    for word, often in frequencies.items()
    if word[-1] == "σ" and often >= RATIO * frequencies.get(word[:-1], 0)
)
print(CREDIT, *sorted(stem for stem in stems if stem.isalpha()), sep="\n")
