import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from server.serving import PATIENCE, serving
from translation.scripted import ScriptedEngine


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    monkeypatch.delenv("MT_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="module")
def client():
    """A client of a server for en-de, de-en and en-pt-BR. The last model has the language codes of MarianMT."""
    back = ScriptedEngine(lambda text: text.replace("Hund", "dog"), ("de", "en"))
    brazilian = ScriptedEngine(lambda text: text.replace("dog", "cachorro"), ("eng", "pob"))
    with serving(ScriptedEngine(), back, brazilian) as client:
        yield client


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
