"""`--digits` never changes what was said."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_to_num import text2num

from tests.formats.test_editing import edited

SPOKEN = {
    "en": "three|seven|twelve|nineteen|forty|ninety nine|two hundred|five thousand|to|or",
    "de": "drei|sieben|zwölf|neunzehn|vierzig|neunundneunzig|zweihundert|fünftausend|bis|oder",
    "fr": "trois|sept|douze|dix-neuf|quarante|soixante-quinze|deux cents|cinq mille|à|ou",
    "es": "tres|siete|doce|diecinueve|cuarenta|noventa y nueve|doscientos|cinco mil|a|o",
    "it": "tre|otto|dodici|diciannove|quaranta|novantanove|duecento|cinquemila|a|o",
    "nl": "drie|zeven|twaalf|negentien|veertig|negenennegentig|tweehonderd|vijfduizend|tot|of",
    "pt": "três|sete|doze|dezenove|quarenta|noventa e nove|duzentos|cinco mil|a|ou",
    "da": "tre|syv|tolv|nitten|fyrre|nioghalvfems|to hundrede|fem tusind|til|eller",
}


@pytest.mark.parametrize(
    ("language", "spoken", "written"),
    [
        ("en", "two point oh five, one one three eight, three thirty pm", "2.05, 1138, 3:30 pm"),
        ("en", "It is five dollars and five cents, or one percent.", "It is $5.05, or 1%."),
        ("en", "twenty euros, two point five per cent, two o'clock", "€20, 2.5%, 2 o'clock"),
        ("en", "three to five million in nineteen ninety nine", "3 to 5 million in 1999"),
        ("en", "from two hundred to three hundred", "from 200 to 300"),
        ("en", "a hundred dollars, a thousand euros", "$100, €1000"),
        ("en", "on a scale of one to 10, a two out of ten", "on a scale of 1 to 10, a 2 out of 10"),
        ("en", "between one and five, for two to three dollars", "between 1 and 5, for 2 to 3 dollars"),
        ("en", "one or two, and no one or ten", "one or two, and no one or 10"),
        ("de", "von zwei bis zehn", "von 2 bis 10"),
        ("de", "um acht Uhr, zwanzig Prozent", "um 8 Uhr, 20\xa0%"),
        ("fr", "cinq pour cent", "5\xa0%"),
        ("it", "il dieci per cento", "il 10%"),
    ],
)
def test_times_money_and_percentages(language, spoken, written):
    assert edited(spoken, language, digits=True) == written


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Gib acht, tausend Dank."),
        ("it", "Grazie mille, sei venti."),
        ("es", "Mil gracias."),
        ("nl", "Geef acht, vier het."),
        ("en", "between five and ten thousand"),
        ("en", "between two hundred and three hundred"),
        ("en", "three to four hundred dollars"),
        ("en", "two or three thousand, five, six hundred"),
        ("en", "It is nineteen ninety nine a month, or for nineteen ninety five."),
        ("en", "open twenty four seven, fifty fifty, at three thirty"),
        ("en", "At one point five people left a thirty second clip."),
        ("en", "At that point five left, several hundred and five stayed."),
        ("en", "a few hundred dollars, several thousand dollars, half a million dollars"),
        ("en", "by five hundredths of a second, or one hundredth, or a twentieth, or three quarters"),
        ("en", "three and a half thousand dollars, or five dollars fifty"),
        ("es", "20 mil euros, o tres y medio"),
        ("de", "ein paar hundert Euro, mehrere hunderttausend Euro, drei Viertel"),
        ("fr", "quelques mille euros, trois centièmes, quatre et demi"),
        ("en", "No one, one by one, a second time, oh well."),
    ],
)
def test_what_is_in_doubt_stays(language, text):
    assert edited(text, language, digits=True) == text


@pytest.mark.parametrize("language", SPOKEN)
@given(st.lists(st.integers(0, 7), min_size=1, max_size=3))
def test_numbers_in_a_row_are_written_whole_or_not_at_all(language, picks):
    spoken = " ".join(SPOKEN[language].split("|")[pick] for pick in picks)
    written = edited(f"x {spoken} x", language, digits=True)[2:-2]
    if written != spoken and not (language == "en" and len(picks) == 3 and max(picks) < 2):  # digits, one by one
        assert int(written) == text2num(spoken, language)


@pytest.mark.parametrize("language", SPOKEN)
@pytest.mark.parametrize("joint", [8, 9])
def test_a_range_that_may_share_its_multiplier_stays(language, joint):
    spoken = " ".join(SPOKEN[language].split("|")[pick] for pick in (0, joint, 7))
    assert edited(spoken, language, digits=True) == spoken


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("I have five cats, 3 dogs and twelve fish.", "I have five cats, three dogs and 12 fish."),
        ("4 came at 5 pm with 5% and $5, aged 2.5.", "Four came at 5 pm with 5% and $5, aged 2.5."),
        ("from 1 to ten, not 3 to four", "from 1 to 10, not three to four"),
    ],
)
def test_numbers_under_a_limit_are_spelt_out(spoken, written):
    assert edited(spoken, "en", digits_from=10) == written


COUNTS = {"three": 3, "twelve": 12, "forty five": 45, "20": 20, "a": 1, "one": 1, "two": 2}
VAGUE = ["a few", "several", "a couple", "a couple of", "half a", "many", "some"]
MULTIPLIERS = {"": 1, "hundred": 100, "thousand": 1000, "hundred thousand": 100_000, "million": 10**6}


@given(
    st.sampled_from([*COUNTS, *VAGUE]),
    st.sampled_from(["", "and a half"]),
    st.sampled_from([*MULTIPLIERS, "hundredths", "fifths"]),
    st.sampled_from(["", "dollars", "euros", "percent", "people"]),
)
@settings(max_examples=400)
def test_an_amount_stays_in_words_or_keeps_its_value(count, half, multiplier, unit):
    spoken = " ".join(f"about {count} {half} {multiplier} {unit} here".split())
    written = edited(spoken, "en", digits=True)
    if written != spoken:
        assert count in COUNTS and not half and multiplier in MULTIPLIERS, written
        pattern = r"about [$€]?(\d+)%?( million)?(?: dollars| euros| percent| people)? here"
        figures, millions = re.fullmatch(pattern, written).groups()
        assert int(figures) * (10**6 if millions else 1) == COUNTS[count] * MULTIPLIERS[multiplier]
