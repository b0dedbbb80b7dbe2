"""The page, in headless Chromium."""

import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from server.serving import PATIENCE, Held, serving
from translation.scripted import ScriptedEngine

from mt.server import limits
from mt.server.access import Access
from mt.server.corrections import Corrections
from mt.server.page_api import PLAIN_WORDS
from mt.translation.flags import Flag
from mt.translation.translator import Translator

MODEL = Path(__file__).parents[1] / "released" / "v1" / "run"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None and not os.environ.get("CI"):
        pytest.skip("the page's tests need chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE / 3)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """No test may raise in the page, break its content policy, or load from elsewhere."""
    problems = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
        yield page
    assert not problems


def write(page, text):
    page.get_by_label("Text to translate").fill(text)


def translation(page):
    return expect(page.locator("#translation"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_every_flag_has_plain_words():
    assert PLAIN_WORDS.keys() == set(Flag)


def test_type_copy_swap_and_detect(page, client):
    page.goto(client.url)
    page.keyboard.type("The dog sleeps.")
    translation(page).to_have_text("Der Hund schläft.")
    press(page, "Copy")
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "Der Hund schläft."

    press(page, "Swap the languages")
    translation(page).to_have_text("Der dog schläft.")
    page.get_by_label("Translate from").select_option(label="Detect")
    page.get_by_label("Translate into").select_option(label="German · Deutsch")
    write(page, "The dog sleeps with them.")
    expect(page.get_by_text("Detected: English")).to_be_visible()
    page.get_by_label("Translate into").select_option("pt-BR")
    translation(page).to_have_text("The cachorro sleeps with them.")
    expect(page.get_by_label("Swap the languages")).to_be_disabled()


def test_a_late_answer_never_replaces_a_newer_one(page):
    slow = Held()
    with serving(slow) as client:
        page.goto(client.url)
        write(page, "Please wait. " + "The cat. " * 300)
        while not slow.is_waiting.is_set():
            page.wait_for_timeout(20)
        write(page, "The dog.")
        translation(page).to_have_text("Der Hund.")
        slow.go.set()
        while client.site.active_requests:
            page.wait_for_timeout(20)
        page.wait_for_timeout(200)
        assert page.locator("#translation").inner_text() == "Der Hund."
        expect(page.locator("#problem")).to_be_hidden()


def test_pointing_marks_the_source_words_by_mouse_and_by_keyboard(page):
    translator = Translator.load(MODEL)
    source = "😀 The dog sleeps. The cat sees a bird."
    (translated,) = translator.translate(source)
    links = translator.word_links(source, translated)

    def origins(link):
        return [source[slice(*each.source)] for each in links if each.translation == link.translation]

    with serving(translator) as client:
        page.goto(client.url)
        write(page, source)
        translation(page).to_have_text(translated)
        page.locator("#translation span").last.hover()
        expect(page.locator("#backdrop mark")).to_have_text(origins(links[-1]))
        page.locator("#translation").press("Home")
        expect(page.locator("#backdrop mark")).to_have_text(origins(links[0]))
        expect(page.locator("#origin")).to_contain_text(f"“{translated[slice(*links[0].translation)]}” came from")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#translation span").nth(1)).to_have_class("pointed")


def test_flags_alternatives_and_markup_as_text(page):
    answers = [("Ein Hund <img src=x>.", -1.5), ("<b>Köter</b>.", -1.6)]
    with serving(ScriptedEngine(lambda text: answers, placeholders=False)) as client:
        page.goto(client.url)
        write(page, "A dog and a cat.")
        expect(page.locator("#warnings")).to_contain_text("The model is unsure of this translation.")
        alternative = page.locator("#alternatives button").inner_text()
        page.locator("#alternatives button").click()
        translation(page).to_have_text(alternative)
        assert "Köter" in alternative
        write(page, "<img src=x> <b>")
        translation(page).to_contain_text("<img src=x>")
        assert page.locator("main img, main b").count() == 0


def test_the_memory_is_named(page, tmp_path):
    (tmp_path / "memory.csv").write_text("en,de\nThe dog sleeps.,Der Köter pennt.\n", encoding="utf-8")
    with serving(memories=[str(tmp_path / "memory.csv")]) as client:
        page.goto(client.url)
        write(page, "The dog sleeps.")
        expect(page.get_by_text("From the translation memory.")).to_be_visible()
        write(page, "The dogs sleep.")
        expect(page.locator("#match")).to_contain_text("93% alike")
        expect(page.locator("#match")).to_contain_text("Der Köter pennt.")


def test_a_correction_is_saved_with_its_own_source(page, tmp_path):
    with serving(corrections=Corrections(tmp_path / "c.jsonl")) as client:
        page.goto(client.url)
        write(page, "A cat.")
        press(page, "Correct")
        page.get_by_label("Corrected translation").fill("Eine Katze.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("Your correction is saved.")).to_be_visible()
        translation(page).to_have_text("Eine Katze.")

        press(page, "Correct")
        page.get_by_label("Corrected translation").fill("Eine Mieze.")
        write(page, "A dog.")
        press(page, "Save")
        translation(page).to_be_visible()
        translation(page).to_have_text("Ein Hund.")
    records = map(json.loads, (tmp_path / "c.jsonl").read_bytes().splitlines())
    assert list(records) == [{"en": "A cat.", "de": "Eine Katze."}, {"en": "A cat.", "de": "Eine Mieze."}]


def test_a_dropped_document_comes_back(page, client):
    page.goto(client.url)
    expect(page.get_by_label("Translate from")).to_have_value("en")
    dropped = page.evaluate_handle("""() => {
        const data = new DataTransfer();
        data.items.add(new File(["%PDF-"], "<b>a.pdf"));
        data.items.add(new File(["# The dog\\n"], "é.md"));
        return data;
    }""")
    with page.expect_download() as download:
        page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("é.de.md", "# Der Hund\n")
    expect(page.locator("#document-status")).to_contain_text("<b>a.pdf was not translated.")


def test_it_says_when_the_server_is_busy_or_gone_and_keeps_the_text(page, monkeypatch):
    problem = expect(page.get_by_role("alert"))
    with serving() as client:
        page.goto(client.url)
        with monkeypatch.context() as full:
            full.setattr(limits, "WAITING_REQUESTS", 0)
            write(page, "The dog.")
            problem.to_contain_text("The server is busy.")
        press(page, "Try again")
        translation(page).to_have_text("Der Hund.")
    write(page, "The cat.")
    problem.to_contain_text("The server cannot be reached.")
    expect(page.get_by_role("button", name="Copy")).to_be_disabled()
    with serving(port=urlsplit(client.url).port):
        translation(page).to_have_text("Der Katze.")
        problem.to_be_hidden()
        page.reload()
        translation(page).to_have_text("Der Katze.")


def test_it_asks_for_the_key(page):
    with serving(access=Access(keys=("open",))) as client:
        page.goto(client.url)
        write(page, "The dog.")
        page.get_by_label("This server needs a key.").fill("shut")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The API key is wrong.")
        page.get_by_label("This server needs a key.").fill("open")
        page.keyboard.press("Enter")
        translation(page).to_have_text("Der Hund.")


def test_right_to_left_on_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    with serving(ScriptedEngine(lambda text: "الكلب" * 12, ("en", "ar"))) as client:
        page.goto(client.url)
        write(page, "The dog.")
        translation(page).to_contain_text("الكلب")
        translation(page).to_have_css("direction", "rtl")
        expect(page.locator("#source")).to_have_css("direction", "ltr")
        expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 27)")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
