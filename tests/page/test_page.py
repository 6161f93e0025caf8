"""The HTML page, in Chromium and Firefox, by clicking and typing."""

import io
import json
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import docx
import pytest
from selenium.webdriver import ActionChains, Keys

from parakeet_cli import Overlap, Transcript, read_transcripts, render
from tests.page.browsers import NAME, TEXTS, made, words_in
from tests.places import ffmpeg


def test_text_stays_text_and_what_to_check_is_marked_and_listed(page):
    assert page.texts() == TEXTS and page.texts("h1, h2 b") == [NAME, "Ana", "<i>Bob", "Ana"]
    page.wait_for("CSS.highlights.get('overlap').size")
    assert (page.marked("doubtful"), page.marked("overlap")) == (["maybe"], ["Goodbye"])
    assert page.texts("#checks li") == ["0:13 maybe", "0:20 [5.0 s: sound without words]", "0:30 1.0 s: two at once"]
    first, second, third = (page.find("h2 b", n).value_of_css_property("color") for n in range(3))
    assert first == third != second and page.run("return performance.getEntriesByType('resource').length") <= 1


def test_a_click_plays_and_a_double_click_only_selects(page):
    page.point_at("maybe").double_click().pause(0.6).perform()
    assert page.run("return [player.paused, String(getSelection()).trim()]") == [True, "maybe"]
    page.point_at("Goodbye").click().perform()
    page.wait_for("player.currentTime >= 30 && CSS.highlights.get('spoken').size")
    assert page.marked("spoken") in (["Goodbye"], ["now."])


def test_space_pauses_after_a_click_on_a_time_and_the_arrows_go_on_from_what_was_heard(page):
    page.find("time", 1).click()
    page.wait_for("!player.paused && player.currentTime >= 12")
    page.keys(Keys.SPACE)
    page.wait_for("player.paused")
    page.run("player.currentTime = 14.5")
    page.wait_for("!player.seeking")
    page.keys(Keys.ARROW_RIGHT)
    assert page.run("return String(getSelection())") == "AI"
    page.keys(Keys.ARROW_DOWN, Keys.ENTER)
    page.wait_for("!player.paused && player.currentTime >= 30")


def test_keys_work_while_typing(editing):
    editing.keys(Keys.F8, "surely", Keys.F4, Keys.ESCAPE)
    editing.wait_for("player.paused && player.playbackRate == 1.25 && player.currentTime >= 12")
    reached = editing.run("return player.currentTime")
    editing.keys(Keys.F1)
    assert editing.run("return player.currentTime") == pytest.approx(reached - 3, abs=0.1)
    assert editing.texts()[1].startswith("Then surely open") and editing.marked("doubtful") == []


def test_a_term_from_the_glossary_is_marked_until_it_is_corrected(page):
    plain = made()
    first, *others = plain.segments
    words = (replace(first.words[0], original="yews"), *first.words[1:])
    page.open(replace(plain, segments=(replace(first, words=words), *others)))
    page.wait_for("CSS.highlights.get('doubtful').size == 2")
    assert page.marked("doubtful") == ["We", "maybe"]
    page.keys("e")
    page.type_over("maybe", "surely")
    assert json.loads(page.download("#save").read_text("utf-8"))["segments"][0]["words"][0]["original"] == "yews"


def test_an_untouched_page_saves_the_same_json(page):
    assert json.loads(page.download("#save").read_text("utf-8")) == json.loads(render(made(), "json"))


def test_new_words_share_the_time_of_those_they_replace_and_a_gap_can_be_filled(editing, caplog):
    editing.point_at("use").double_click().perform()
    editing.keys("do try")
    editing.point_at("sound").click().perform()
    editing.keys("it was")
    words = editing.saved_words()
    assert words[:4] == [("We", 1, 2), ("do", 2, 2.4), ("try", 2.4, 3), ("open", 3, 4)]
    assert words[-4:-2] == [("it", 20, 22), ("was", 22, 25)]
    assert read_transcripts(editing.download("#save"))[0].gaps == () and not caplog.records


def test_a_word_that_is_erased_and_typed_again_gets_its_time_back(editing):
    editing.point_at("use", 0.99).click().perform()
    editing.keys(Keys.BACKSPACE * 4, " use")
    assert editing.saved_words()[:3] == [("We", 1, 2), ("use", 2, 3), ("open", 3, 4)]


def test_paragraphs_are_split_joined_and_given_to_another_speaker(editing):
    editing.point_at("open ai", 0.01).click().perform()
    editing.keys(Keys.ENTER)
    editing.find("h2 b", 1).click()
    editing.keys("Cy")
    editing.find("#nameOne").click()
    editing.point_at("Goodbye", 0.01).click().perform()
    editing.keys(Keys.BACKSPACE)
    editing.find("h2 b", 2).click()
    editing.keys("Cy", Keys.ENTER)
    assert "Cy is another speaker" in editing.texts("#merging")[0] and editing.texts("h2 b")[2] == "<i>Bob"
    editing.keys(Keys.ENTER)
    editing.wait_for("document.querySelectorAll('h2 b')[2].textContent == 'Cy'")
    paragraphs = render(read_transcripts(editing.download("#save"))[0], "md").split("\n\n")[1:-1]
    assert [p.partition("**")[2].partition(" [EOU]")[0][:28] for p in paragraphs] == [
        "[0:01] Ana:** We use",
        "[0:03] Cy:** open ai here.",
        "[0:12] Cy:** Then maybe open",
    ]


def test_find_and_replace_undo_and_redo(editing):
    editing.find("#find").send_keys("open ai")
    editing.find("#replacement").send_keys("$& OpenAI")
    assert editing.texts("#found") == ["1 of 2"]
    editing.find("#replaceOne").click()
    editing.select(0, 0, 0)
    assert [text.count("$& OpenAI") for text in editing.texts()] == [1, 0, 0]
    editing.find("#replaceAll").click()
    replaced = editing.texts()
    assert [text.count("$& OpenAI") for text in replaced] == [1, 1, 0]
    editing.keys("zz", held=Keys.CONTROL)
    assert editing.texts() == TEXTS
    editing.keys("yy", held=Keys.CONTROL)
    assert editing.texts() == replaced


def test_pasted_text_stays_text(editing):
    editing.run(
        """document.addEventListener('copy', (event) => {
            event.preventDefault();
            event.clipboardData.setData('text/plain', '<b>a</b>\\nb');
            event.clipboardData.setData('text/html', '<img src=x>');
        })"""
    )
    editing.point_at("maybe").double_click().perform()
    editing.keys("cv", held=Keys.CONTROL)
    assert editing.texts()[1].startswith("Then <b>a</b> b open") and editing.texts("main p *") == []


def test_the_word_button_gives_what_render_gives(editing):
    def outline(file):
        return [(p.text, p.style.name, p.runs[0].bold) for p in docx.Document(file).paragraphs]

    editing.type_over("maybe", "surely")
    expected = render(read_transcripts(editing.download("#save"))[0], "docx")
    assert outline(editing.download("#word")) == outline(io.BytesIO(expected))
    assert outline(io.BytesIO(expected))[2][0] == "[0:12] <i>Bob: Then surely open AI too. [EOU]"


def test_a_quotation_has_its_own_time_and_speaker(page):
    page.run("navigator.clipboard.writeText = (text) => (window.copied = text)")
    page.point_at("AI", 0.9, page.point_at("maybe", 0.1).click_and_hold()).release().perform()
    page.wait_for("!document.querySelector('#quote').disabled")
    page.find("#quote").click()
    assert page.run("return window.copied") == "[0:13] <i>Bob: maybe open AI"


def test_following_stops_when_the_reader_scrolls_away_until_it_is_asked_for(page):
    page.open(made([("AB"[n % 2], n * 0.3, "word") for n in range(130)]))
    page.find("time").click()
    page.wait_for("!player.paused && CSS.highlights.get('spoken').size")
    page.run("document.querySelector('main').scrollTop = 5000")
    page.wait_for("!document.querySelector('#follow').hidden")
    page.wait_for(f"player.currentTime > {page.run('return player.currentTime') + 1}")
    assert page.run("return document.querySelector('main').scrollTop") > 4000
    page.find("#follow").click()
    page.wait_for("document.querySelector('main').scrollTop < 4000")


def test_the_recording_is_found_beside_the_page_or_can_be_chosen_until_it_is_the_right_one(page, recording):
    page.open(made(file=f"moved/{NAME}"))
    page.wait_for("player.duration == 40")
    moved = shutil.move(NAME, Path("moved.wav").absolute())
    page.browser.refresh()
    page.wait_for("!trouble.hidden")
    assert f"looked for moved/{NAME} and {NAME}" in page.texts("#trouble")[0]
    page.find("#chooser").send_keys(str(recording("short.wav", "_9.6").absolute()))
    page.wait_for("trouble.textContent.includes('is 0:09 long')")
    page.find("#chooser").send_keys(str(moved))
    page.wait_for("player.duration == 40 && trouble.hidden")


@pytest.mark.parametrize("size", [(1366, 650), (360, 700), (700, 360)])
def test_a_converted_video_is_shown_and_hides_no_text(page, size):
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=40:r=1", "-i", NAME, "-deadline", "realtime", "-c:v", "libvpx", "copy.webm")
    page.open(made(file="film.avi"), "inner.html")
    Path("outer.html").write_text(f'<iframe src="inner.html" width="{size[0]}" height="{size[1]}"></iframe>')
    page.browser.get(Path("outer.html").absolute().as_uri())  # a window cannot be as narrow as a phone
    page.browser.switch_to.frame(0)
    page.wait_for("!trouble.hidden")
    page.find("#chooser").send_keys(str(Path("copy.webm").absolute()))
    page.wait_for("!player.hidden")
    text, *others = (page.find(name).rect for name in ("main", "header", "#player"))
    assert all(o["y"] + o["height"] <= text["y"] + 1 or o["x"] >= text["x"] + text["width"] for o in others)
    assert (
        page.find("#quote").is_displayed()
        and text["height"] > size[1] / 2
        and page.run("return document.documentElement.scrollWidth") == size[0]
    )


def test_random_edits_leave_other_words_their_times_and_new_ones_in_their_paragraph(editing):
    chance, few = random.Random(0), ["could", "ya", "um", "like"]
    said = [("AB"[n % 2], 1 + 9 * n, " ".join(chance.choices(few, k=8))) for n in range(4)]
    editing.open(replace(made(said), gaps=()))
    editing.find("#edit").click()
    times = [[(at + n, at + n + 1) for n in range(8)] for _, at, _ in said]  # None for a new word
    for _ in range(40):
        words = editing.texts()[index := chance.randrange(4)].split()
        first = chance.choice([0, chance.randint(0, len(words)), len(words)])
        stop = chance.choice([first, min(first + 2, len(words)), min(first + 1, len(words)), len(words)])
        new, text = chance.choices(few, k=chance.randint(first == stop, 3)), " ".join(words)
        start = min(len(" ".join([*words[:first], ""])), len(text))
        end = len(" ".join([*words[:stop], ""])) if stop < len(words) else len(text)
        is_last = stop == len(words)
        editing.select(index, start - (0 < first < stop and is_last), end)
        typed = "".join(f" {word}" if is_last else f"{word} " for word in new)
        typed = typed.lstrip() if not first else typed
        editing.run("document.execCommand(arguments[0] ? 'insertText' : 'delete', false, arguments[0])", typed)
        times[index][first:stop] = [None] * len(new)
    (saved,) = read_transcripts(editing.download("#save"))
    expected = [(at, time) for (_, at, _), own in zip(said, times, strict=True) for time in own]
    for word, (at, time) in zip(saved.words, expected, strict=True):
        assert (word.start, word.end) == time if time else at - 1 <= word.start <= word.end <= at + 9 + 3 * (at > 20)
    edges = [edge for word in saved.words for edge in (word.start, word.end)]
    assert edges == sorted(edges)


def test_a_paragraph_that_is_emptied_and_typed_later_keeps_its_time(editing):
    editing.type_over("Goodbye now.", Keys.BACKSPACE)
    editing.type_over("We", "They")
    editing.select(2, 0, 0)
    editing.keys("So long")
    assert editing.saved_words()[-2:] == [("So", 30, 30.667), ("long", 30.667, 32)]


@pytest.mark.parametrize(
    ("old", "new"),
    [("um", ""), ("I", "we"), ("I’m", "we are"), ("night uh but", "day"), ("5.0", "x"), ("open-ai", "AI.")],
)
def test_replacing_follows_the_rules_of_the_command(editing, old, new):
    transcript = made(
        [("Ana", 1, "\"Um, I think I'm, um, at night, uh, but um. Open AI. I go, um um, night"), ("Bo", 26, "uh but")]
    )
    editing.open(transcript)
    editing.find("#edit").click()
    editing.find("#find").send_keys(old)
    editing.find("#replacement").send_keys(new)
    editing.find("#replaceAll").click()
    Path("a.json").write_text(render(transcript, "json", replacements={old: new}), "utf-8")
    assert editing.saved_words() == [(word.text, word.start, word.end) for word in read_transcripts("a.json")[0].words]
    assert "[5.0 s: sound without words]" in editing.texts()[0]


@pytest.mark.parametrize("keys", [[Keys.ENTER] * 3, [Keys.TAB, Keys.ENTER, Keys.TAB, Keys.ENTER, Keys.SPACE]])
def test_replacing_twice_by_keyboard(page, keys):
    page.keys("ef", held=Keys.CONTROL)
    page.keys("open ai", Keys.TAB, "X", *keys)
    assert page.texts() == [re.sub("(?i)open ai", "X", text) for text in TEXTS]


def test_keys_work_after_a_click_on_a_control_and_on_any_layout(page):
    for control in ("#back", "#position"):
        page.find(control).click()
        page.wait_for("document.activeElement.matches('main')")
    page.keys(Keys.SPACE)
    page.wait_for("!player.paused")
    press = {"key": "у", "code": "KeyE", "ctrlKey": True, "bubbles": True}
    page.run("document.activeElement.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))", press)
    assert page.find("#edit").get_attribute("aria-pressed") == "true"


def test_a_dead_key_in_a_gap_takes_its_place(editing):
    if not hasattr(editing.browser, "execute_cdp_cmd") or editing.browser.name == "firefox":
        pytest.skip("only Chromium's driver has an input method")
    editing.select(1, 30, 30)
    editing.browser.execute_cdp_cmd("Input.imeSetComposition", {"text": "´", "selectionStart": 1, "selectionEnd": 1})
    editing.browser.execute_cdp_cmd("Input.insertText", {"text": "é"})
    assert editing.saved_words()[-3] == ("é", 20, 25)


def test_the_next_place_to_check_is_after_what_is_heard(page):
    page.run("player.currentTime = 16")
    page.keys(Keys.F8)
    assert "sound" in page.run("return String(getSelection())")


def test_a_quotation_marks_a_gap_and_needs_no_secure_page(page):
    page.run("""Object.defineProperty(navigator, 'clipboard', {value: undefined});
        addEventListener('copy', (event) => (window.copied = event.clipboardData.getData('text/plain')))""")
    page.select(1, 19, 30)
    page.wait_for("!document.querySelector('#quote').disabled")
    page.keys(Keys.F9)
    page.wait_for("notice.textContent == 'Copied'")
    assert page.run("return window.copied") == "[0:16] <i>Bob: too. [inaudible]"


def test_the_light_follows_a_long_turn_past_interjections(page):
    long, first, second = made([("A", 1, "a b c d e f g h"), ("B", 2, "mm"), ("C", 4, "yes")]).segments
    page.open(
        Transcript(
            (replace(long, channel=1), replace(first, channel=2), replace(second, channel=2)), (), 40, "", file=NAME
        )
    )
    page.wait_for("player.duration == 40")
    page.run("player.currentTime = 7.5")
    page.wait_for("String([...CSS.highlights.get('spoken')]) == 'g'")


def test_following_goes_on_after_a_jump_and_waits_during_a_drag(page):
    page.open(made([("AB"[n % 2], n * 0.3, "maybe" if n == 60 else "word") for n in range(130)]))
    page.keys(Keys.F8)
    page.wait_for("player.currentTime > 18.5")
    assert not page.find("#follow").is_displayed()
    ActionChains(page.browser).move_to_element(page.find("main")).click_and_hold().perform()
    top, time = page.run("return [document.querySelector('main').scrollTop, player.currentTime]")
    page.wait_for(f"player.currentTime > {time + 3}")
    assert page.run("return document.querySelector('main').scrollTop") == top
    ActionChains(page.browser).release().perform()


def test_words_that_are_cut_and_pasted_keep_their_times(editing):
    before = editing.words()
    editing.select(0, TEXTS[0].index("It is"), len(TEXTS[0]))
    editing.keys("x", held=Keys.CONTROL)
    editing.select(1, 0, 0)
    editing.keys("v", held=Keys.CONTROL)
    moved = [(*word[:3], "<i>Bob" if 6 <= word[1] < 12 else word[3]) for word in before]
    assert editing.words() == words_in(editing.download("#save")) == moved


def test_words_that_change_places_in_a_sentence_stay_so_in_subtitles(editing):
    editing.select(0, 3, 7), editing.keys("x", held=Keys.CONTROL)
    editing.select(0, 8, 8), editing.keys("v", held=Keys.CONTROL)
    assert "We open use ai here." in render(read_transcripts(editing.download("#save"))[0], "srt")


def test_neighbours_that_are_retyped_one_by_one_keep_their_times(editing):
    editing.open(made([("Ana", 1 + 2.5 * n, word) for n, word in enumerate(["one", "two", "three"])]))
    editing.find("#edit").click()
    for old, new in [("one", "a b"), ("two", "longer"), ("three", "c")]:
        editing.type_over(old, new)
    assert editing.saved_words() == [("a", 1, 1.5), ("b", 1.5, 2), ("longer", 3.5, 4.5), ("c", 6, 7)]


def test_a_drag_into_the_side_column_quotes_only_as_far_as_it_went(page):
    page.run("navigator.clipboard.writeText = (text) => (window.copied = text)")
    y = page.find("main p", 1).rect["y"] + 10
    drag = page.point_at("maybe", 0.1).click_and_hold()
    for x in (500, page.find("aside").rect["x"] + 100):
        drag.w3c_actions.pointer_action.move_to_location(round(x), round(y))
    drag.pause(0.1).release().pause(0.1).perform()
    page.keys(Keys.F9)
    assert page.run("return window.copied") == "[0:13] <i>Bob: maybe open AI too. [inaudible]"


def test_a_name_in_another_case_is_the_same_speaker(editing):
    editing.select(1, 0, 0)
    editing.keys("k", held=Keys.CONTROL)
    editing.keys("ana", Keys.TAB, Keys.TAB, Keys.ENTER)
    assert editing.texts("h2 b") == ["Ana"] * 3
    editing.keys("z", held=Keys.CONTROL)
    editing.select(2, 0, 0)
    editing.keys("2", held=Keys.CONTROL)
    assert editing.texts("h2 b") == ["Ana", "<i>Bob", "<i>Bob"]


def test_editing_begins_at_the_word_that_was_just_heard(page):
    page.keys(Keys.ARROW_RIGHT, Keys.ENTER)
    for time, word in [(14.1, "open"), (31.1, "now.")]:  # the second time, it is editing already
        page.run("player.pause(); player.currentTime = arguments[0]", time)
        page.wait_for(f"String([...CSS.highlights.get('spoken')]) == '{word}'")
        page.keys("e", held=Keys.CONTROL)
        assert page.run("return [String(getSelection()), document.activeElement.isContentEditable]") == [word, True]


def test_the_arrows_go_from_paragraph_to_paragraph_while_editing(editing):
    editing.select(0, 3, 3)
    editing.keys(Keys.ARROW_DOWN, Keys.ARROW_DOWN, "1 ", Keys.ARROW_UP, Keys.ARROW_UP, "2", Keys.ARROW_RIGHT, "3")
    editing.keys(Keys.ARROW_LEFT, Keys.ARROW_LEFT, "4", Keys.DELETE)
    assert editing.texts() == [f"{TEXTS[0]}24 3{TEXTS[1]}", "1 Goodbye now."]


def test_an_arrow_starts_from_what_is_on_the_screen(page):
    page.open(made([("AB"[n % 2], n * 0.3, f"word{n}") for n in range(130)]))
    page.run("document.querySelector('main').scrollTop = 4000")
    page.keys(Keys.ARROW_DOWN)
    assert page.run("return document.querySelector('main').scrollTop") > 3000
    assert page.run("return String(getSelection())").startswith("word")


def test_a_phone_shows_the_time_and_leaves_most_of_its_screen_to_the_text(page):
    Path("outer.html").write_text('<iframe src="page.html" width="360" height="640"></iframe>')
    page.browser.get(Path("outer.html").absolute().as_uri())
    page.browser.switch_to.frame(0)
    page.find("#edit").click()
    page.type_over("use", "try")
    assert page.find("#time").is_displayed() and page.find("main").rect["height"] > 0.7 * 640


def test_a_filler_is_not_listed_and_one_word_is_checked_once(page):
    (segment,) = made([("Ana", 28, "Um, so maybe not maybe")]).segments
    words = (replace(segment.words[0], confidence=0.2), *segment.words[1:])
    page.open(replace(made(overlaps=(Overlap(30.2, 30.8),)), segments=(replace(segment, words=words),), gaps=()))
    assert page.texts("#checks li") == ["0:30 maybe", "0:30 0.6 s: two at once", "0:32 maybe"]
    page.keys(Keys.F8, Keys.F8)
    assert page.run("return getSelection().anchorOffset") == len("Um, so maybe not ")


def test_page_down_and_ctrl_end_take_the_cursor_along(page):
    page.open(made([("AB"[n % 2], n * 0.3, "word") for n in range(130)]))
    page.keys("e", held=Keys.CONTROL), page.keys(Keys.PAGE_DOWN, "x"), page.keys(Keys.END, held=Keys.CONTROL)
    page.keys("y")
    assert 3 < page.texts().index("xword") < 12 and page.texts()[-1] == "wordy"
