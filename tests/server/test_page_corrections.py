"""Choosing and correcting a sentence's translation, in headless Chromium."""

import json

import pytest
from playwright.sync_api import expect
from server.browsing import press, sentence, translations, visit, write
from server.serving import serving
from translation.scripted import ScriptedEngine, word_for_word

from mt.server.corrections import Corrections


def with_an_alternative(text):
    best = word_for_word(text)
    return [(best, -1.5), (best.replace("Hund", "Köter"), -1.6)]


@pytest.fixture
def client(tmp_path):
    models = [ScriptedEngine(with_an_alternative), ScriptedEngine(str, ("de", "en"))]
    with serving(*models, corrections=Corrections(tmp_path / "c.jsonl")) as client:
        yield client


def saved(tmp_path):
    return [(each["en"], each["de"]) for each in map(json.loads, (tmp_path / "c.jsonl").read_bytes().splitlines())]


def editor(page):
    return page.get_by_label("Corrected translation")


def test_a_correction_belongs_to_its_sentence_is_confirmed_and_serves_at_once(page, client, tmp_path):
    visit(page, client)
    write(page, "The dog runs.")
    press(page, "Correct")
    editor(page).fill("Der Köter flitzt.")
    write(page, "The bird sings.")
    translations(page).to_have_text(["Der bird sings."])
    expect(editor(page)).to_have_count(0)
    expect(page.locator(".stray")).to_contain_text("Der Köter flitzt.")

    press(page, "Correct")
    editor(page).fill("Der Vogel singt.")
    page.keyboard.press("Control+Enter")
    expect(sentence(page, 0)).to_contain_text("Your correction is saved.")
    translations(page).to_have_text(["Der Vogel singt."])
    expect(page.locator(".alternatives button, .warnings li, [aria-expanded]")).to_have_count(0)
    assert saved(tmp_path) == [("The bird sings.", "Der Vogel singt.")]

    write(page, "The bird sings. The bird sings too.")
    page.reload()
    expect(sentence(page, 0)).to_contain_text("Der Vogel singt.From a saved correction.")
    expect(sentence(page, 1).locator(".match")).to_contain_text("Der Vogel singt.")


def test_a_refused_correction_says_why_and_stays(page, client, tmp_path):
    visit(page, client)
    write(page, "Hello, %s!")
    press(page, "Correct")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The correction is the same as")
    editor(page).fill("Grüß dich!")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("same placeholders as the text: %s")
    expect(editor(page)).to_have_value("Grüß dich!")
    assert saved(tmp_path) == []


def test_choices_and_drafts_last_through_typing_swapping_and_reloading(page, client):
    visit(page, client)
    write(page, "The dog runs. A cat sleeps.")
    press(sentence(page, 0), "Other translations")
    press(page, "Der Köter rennt.")
    press(sentence(page, 1), "Correct")
    page.keyboard.press("Control+a")
    page.keyboard.type("Eine Mieze pennt.")

    write(page, "A file. The dog runs. A cat sleeps. ")
    translations(page).to_have_text(["Ein Datei.", "Der Köter rennt."])
    press(page, "Swap the languages")
    translations(page).to_have_count(3)
    press(page, "Swap the languages")
    page.reload()
    translations(page).to_have_text(["Ein Datei.", "Der Köter rennt."])
    expect(sentence(page, 1)).to_contain_text("The model is unsure of this translation.")
    expect(editor(page)).to_have_value("Eine Mieze pennt.")


def test_without_the_option_a_correction_is_kept_for_copying(page):
    with serving() as client:
        visit(page, client)
        write(page, "The dog. A cat.")
        press(sentence(page, 1), "Correct")
        editor(page).fill("Eine Mieze.")
        press(page, "Done")
        translations(page).to_have_text(["Der Hund.", "Eine Mieze."])
        press(page, "Copy")
        expect(page.get_by_text("Copied.")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()") == "Der Hund. Eine Mieze."
