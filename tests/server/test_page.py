"""Typing on the page, in headless Chromium: sentences, languages, swapping, the key, and a server in trouble."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from server.browsing import PHONE, choose, field, press, sentence, translations, visit, wait_for, write
from server.serving import MODEL, Held, serving
from translation.scripted import ScriptedEngine, forgetful, word_for_word

from mt.server import limits
from mt.server.access import Access
from mt.server.page_words import FLAG_WORDS
from mt.translation.flags import Flag
from mt.translation.translator import Translator

SWAP = "Swap the languages"
FORTY_LINES = "\n".join(f"The dog sees {number} files." for number in range(40))


def copied(page):
    press(page, "Copy")
    expect(page.get_by_text("Copied.")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def expect_text(page, text, source):
    expect(field(page)).to_have_value(text)
    expect(page.get_by_label("Translate from")).to_have_value(source)


def test_every_flag_has_plain_words():
    assert FLAG_WORDS.keys() == set(Flag)


def test_the_copy_is_what_the_api_gives_and_markup_stays_text(page, client):
    text = "1. The dog sleeps.  A cat runs. 😀\n\n<img src=x> A <b>file</b>.\n12:30\n"
    visit(page, client)
    page.keyboard.type("The dog")
    translations(page).to_have_text(["Der Hund"])
    write(page, text)
    translations(page).to_contain_text(["1. Der Hund schläft.", "Ein Katze rennt.", "<img src=x> Ein <b>Datei</b>."])
    assert copied(page) == client.text(text)
    assert page.locator("main img, main b").count() == 0


def test_sentences_appear_as_they_are_done_and_are_translated_once(page):
    slow = Held()
    with serving(slow) as client:
        visit(page, client)
        write(page, "The dog. Please wait. A cat.")
        translations(page).to_have_text(["Der Hund."])
        expect(page.locator("#status")).to_have_text("Translated 1 of 3 sentences…")
        expect(page.get_by_role("button", name="Copy")).to_be_disabled()
        slow.go.set()
        translations(page).to_have_count(3)
        write(page, "A file. The dog. Please wait. A cat.")
        translations(page).to_have_count(4)
    assert slow.seen.count("The dog.") == 1


def test_a_late_answer_never_replaces_a_newer_one(page):
    slow = Held()
    with serving(slow) as client:
        visit(page, client)
        write(page, "Please wait.")
        wait_for(page, slow.is_waiting.is_set)
        write(page, "The dog.")
        slow.go.set()
        translations(page).to_have_text(["Der Hund."])
        expect(page.get_by_role("alert")).to_have_count(0)


def test_each_sentence_has_its_own_reasons_origin_and_match(page, tmp_path):
    (tmp_path / "memory.csv").write_text("en,de\nThe dog sleeps.,Der Köter pennt.\n", encoding="utf-8")
    (tmp_path / "terms.csv").write_text("en,de\nbird,Vogel\nhorse,Gaul\n")
    engine = ScriptedEngine(lambda text: forgetful(text.replace("25 ", "")))
    with serving(engine, memories=[str(tmp_path / "memory.csv")], glossary=str(tmp_path / "terms.csv")) as client:
        visit(page, client)
        write(page, "The dog sleeps. The dogs sleep.\nThe cat sees birds.\nThe cat sees horses.\nA cat sees 25 files.")
        expect(sentence(page, 0)).to_contain_text("From the translation memory.")
        expect(sentence(page, 1).locator(".match")).to_contain_text(re.compile("93% alike.*Der Köter pennt."))
        expect(sentence(page, 2)).to_contain_text("Vogel stands for birds")
        expect(sentence(page, 3)).to_contain_text("Gaul stands for horses")
        expect(sentence(page, 4)).to_contain_text("Something may be out of place: the model lost 25")
        expect(sentence(page, 0).locator(".warnings li, .match")).to_have_count(0)
        expect(page.locator("#status")).to_have_text("Sentences to check: 3 of 5.")


def test_pointing_marks_the_source_words_by_mouse_and_by_keyboard(page):
    translator = Translator.load(MODEL)
    source = "The 😀 cat sees a bird."
    (translated,) = translator.translate(source)
    links = translator.word_links(source, translated)

    def origins(link):
        return [source[slice(*each.source)] for each in links if each.translation == link.translation]

    with serving(translator) as client:
        page.set_viewport_size(PHONE)
        visit(page, client)
        write(page, "The dog sleeps.\n" * 12 + source)
        last = sentence(page, 12).locator(".translation")
        last.hover()
        page.locator(".word").last.hover()
        expect(page.locator("mark")).to_have_text(origins(links[-1]))
        expect(page.locator("mark").first).to_be_in_viewport()
        last.press("Home")
        expect(page.locator("mark")).to_have_text(origins(links[0]))
        expect(page.locator(".spoken")).to_contain_text(f"“{translated[slice(*links[0].translation)]}” came from")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".word").nth(1)).to_have_class("word pointed")


def test_swapping_loses_nothing_that_was_typed(page, client):
    visit(page, client)
    write(page, "The dog sleeps.")
    translations(page).to_have_text(["Der Hund schläft."])
    page.get_by_label(SWAP).dblclick()
    expect_text(page, "The dog sleeps.", "en")
    translations(page).to_have_text(["Der Hund schläft."])
    press(page, SWAP)
    expect_text(page, "Der Hund schläft.", "de")
    write(page, "Ein Hund.")
    page.reload()
    press(page, "Bring back")
    expect_text(page, "The dog sleeps.", "en")
    expect(page.locator(".earlier")).to_contain_text("Ein Hund.")


def test_a_swap_before_the_answer_waits_for_it(page):
    slow = Held()
    with serving(slow, ScriptedEngine(str, ("de", "en"))) as client:
        visit(page, client)
        write(page, "The dog can wait.")
        press(page, SWAP)
        wait_for(page, slow.is_waiting.is_set)
        expect_text(page, "The dog can wait.", "en")
        slow.go.set()
        expect_text(page, "Der Hund can wait.", "de")


def test_detection_names_the_language_or_says_that_it_cannot(page, client):
    visit(page, client)
    choose(page, source="auto", target="pt-BR")
    write(page, "The dog sleeps with them.")
    expect(page.get_by_text("Detected: English")).to_be_visible()
    translations(page).to_have_text(["The cachorro sleeps with them."])
    expect(page.get_by_label(SWAP)).to_be_disabled()
    for text, words in [("Der Hund schläft im Garten.", "in German, and no model"), ("Taxi", "cannot be told")]:
        write(page, text)
        expect(page.get_by_role("alert")).to_contain_text(words)
        expect(page.get_by_text("Detected")).to_have_count(0)
        translations(page).to_have_count(0)


def test_passing_through_the_sources_keeps_the_target(page, client):
    visit(page, client)
    choose(page, target="pt-BR")
    page.get_by_label("Translate from").press("ArrowDown")
    expect(page.get_by_label("Translate into")).to_have_value("en")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Translate into")).to_have_value("pt-BR")


def test_writing_follows_the_language_on_a_phone_in_the_dark(page):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    answers = [("iPhone 15 " + "الكلب" * 12, -0.1), ("iPhone 15 كلب", -0.2)]
    with serving(ScriptedEngine(lambda text: answers, ("en", "ar"))) as client:
        visit(page, client)
        write(page, "مرحبا is what the iPhone 15 says.")
        for arabic in (".translation", ".alternatives button"):
            expect(page.locator(arabic)).to_have_css("direction", "rtl")
        for english in ("#source", ".original"):
            expect(page.locator(english)).to_have_css("direction", "ltr")
        line, words = (page.locator(part).bounding_box() for part in (".translation", ".translation > span"))
        assert words["x"] + words["width"] == pytest.approx(line["x"] + line["width"], abs=1)
        press(page, "Correct")
        expect(page.get_by_label("Corrected translation")).to_have_css("direction", "rtl")
        expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 27)")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.get_by_label("Translate into").bounding_box()["width"] > PHONE["width"] / 2


def test_the_key_is_checked_on_entry_and_every_refusal_asks_again(page):
    key = page.get_by_label("This server needs a key.")
    with serving(access=Access(keys=("open",))) as client:
        visit(page, client)
        expect(key).to_be_focused()
        write(page, "The dog.")
        key.fill("shut")
        press(page, "Use this key")
        expect(page.get_by_role("alert")).to_have_text("The key is wrong.")
        expect(key).to_be_focused()
        page.keyboard.type("open\n")
        translations(page).to_have_text(["Der Hund."])

        client.site.access = Access(keys=("new",))
        page.locator("#file").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"The dog."})
        expect(key).to_be_focused()
        key.fill("new")
        page.keyboard.press("Enter")
        expect(page.locator(".file")).to_contain_text("✓ Translated")


def test_it_says_when_the_server_is_busy_or_gone_and_keeps_the_text(page, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 0)
    monkeypatch.setattr(limits, "ROOM_SECONDS", 0)
    page.clock.install()
    problem = expect(page.get_by_role("alert"))
    with serving() as client:
        visit(page, client)
        write(page, "The dog.")
        problem.to_contain_text("The server is busy.")
    press(page, "Try again")
    problem.to_contain_text("The server cannot be reached.")
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 1)
    with serving(port=urlsplit(client.url).port):
        page.clock.fast_forward(3000)
        translations(page).to_have_text(["Der Hund."])
        problem.to_have_count(0)


def test_an_internal_error_and_a_hanging_server_are_told_in_view(page):
    failures = [ValueError()]

    def failing_once(text):
        if "cat" in text and failures:
            raise failures.pop()
        return word_for_word(text)

    engine = Held(failing_once)
    page.set_viewport_size({"width": 800, "height": 400})
    page.clock.install()
    alert = expect(page.get_by_role("alert"))
    with serving(engine) as client:
        visit(page, client)
        write(page, FORTY_LINES)
        translations(page).to_have_count(40)
        write(page, FORTY_LINES + "\nThe cat can wait.")
        wait_for(page, engine.is_waiting.is_set)
        page.keyboard.press("Tab")
        sentence(page, 39).scroll_into_view_if_needed()
        page.clock.fast_forward(5000)
        alert.to_contain_text("The server is slow to answer.")
        alert.to_be_in_viewport()
        engine.go.set()
        alert.to_contain_text("The server had an internal error.")
        alert.to_be_in_viewport()
        press(page, "Try again")
        translations(page).to_have_count(41)
