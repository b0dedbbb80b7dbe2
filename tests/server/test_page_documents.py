"""Dropping files on the page, in headless Chromium."""

from playwright.sync_api import expect
from server.browsing import choose, press, visit, wait_for
from server.serving import Held, serving
from translation.scripted import ScriptedEngine


def drop(page, files):
    dropped = page.evaluate_handle(
        """files => {
            const data = new DataTransfer();
            for (const [name, content] of files) data.items.add(new File([content], name));
            return data;
        }""",
        list(map(list, files.items())),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})


def file(page, name):
    return page.locator(".file", has=page.get_by_text(name, exact=True))


def test_each_file_comes_back_or_says_why_not(page, client):
    visit(page, client)
    files = {
        "<b>a.mo": "The dog.",
        "fr.po": 'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "The dog."\nmsgstr ""\n',
        "full.po": 'msgid "The dog."\nmsgstr "Der Hund."\n',
        "empty.txt": "",
        "é.md": "# The dog\n",
    }
    with page.expect_download() as download:
        drop(page, files)
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("é.de.md", "# Der Hund\n")
    expect(file(page, "é.md")).to_contain_text("✓ Translated")
    expect(file(page, "<b>a.mo")).to_contain_text("cannot translate MO files")
    expect(file(page, "fr.po")).to_contain_text("is meant for 'fr' (French)")
    for name in ("full.po", "empty.txt"):
        expect(file(page, name)).to_contain_text("Nothing in the file needed translating.")
    colours = {file(page, name).evaluate("node => getComputedStyle(node).backgroundColor") for name in files}
    assert len(colours) == 3
    expect(page.get_by_role("button", name="Try again")).to_have_count(0)
    assert "--" not in page.locator("#documents").inner_text()


def test_a_file_with_doubtful_texts_offers_their_list(page, client):
    visit(page, client)
    with page.expect_download():
        drop(page, {"a.txt": "The dog.\nSome words stay unknown."})
    expect(file(page, "a.txt")).to_contain_text("Texts to check: 1 of 2.")
    with page.expect_download() as download:
        page.get_by_role("link", name="List of texts to check").click()
    assert "Some words stay unknown." in download.value.path().read_text(encoding="utf-8-sig")


def test_a_file_that_met_a_passing_failure_can_be_tried_again(page, client):
    visit(page, client)
    page.route("**/page/document", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), times=1)
    drop(page, {"a.txt": "The dog."})
    expect(file(page, "a.txt")).to_contain_text("The server cannot be reached.")
    press(page, "Try again")
    expect(file(page, "a.txt")).to_contain_text("✓ Translated")


def test_a_folder_is_named_as_such(page, client, tmp_path):
    visit(page, client)
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 350, "data": data})
    expect(file(page, tmp_path.name)).to_contain_text("This is a folder.")


def test_each_file_keeps_its_language_shows_progress_and_can_be_cancelled_and_repeated(page, monkeypatch):
    monkeypatch.setattr("mt.translation.pipeline.GROUP", 1)
    slow = Held()
    with serving(slow, ScriptedEngine(str.upper, ("en", "fr"))) as client:
        visit(page, client)
        drop(page, {"a.txt": "The dog sees the red cat and a file.\nDo wait.\nA.", "b.txt": "A cat."})
        choose(page, target="fr")
        expect(file(page, "b.txt")).to_contain_text("Waiting")
        expect(file(page, "a.txt").locator("progress[value]")).to_be_visible()
        press(file(page, "a.txt"), "Cancel")
        expect(file(page, "a.txt")).to_contain_text("Cancelled")
        with page.expect_download() as second:
            slow.go.set()
        assert second.value.path().read_text() == "Ein Katze.\n"
        wait_for(page, lambda: not client.site.active_requests)
        with page.expect_download() as first:
            press(file(page, "a.txt"), "Try again")
        assert first.value.suggested_filename == "a.de.txt"
