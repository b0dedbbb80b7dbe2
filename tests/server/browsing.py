"""What a reader does on the page, and sees there."""

from playwright.sync_api import expect

PHONE = {"width": 320, "height": 640}


def visit(page, client):
    page.goto(client.url)
    expect(field(page)).to_be_visible()


def field(page):
    return page.get_by_label("Text to translate")


def write(page, text):
    field(page).fill(text)


def translations(page):
    """The translated sentences on the screen, unless they are those of an earlier text."""
    return expect(page.locator("ol:not([inert]) .translation"))


def sentence(page, number):
    return page.locator("ol .sentence").nth(number)


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def choose(page, **codes):
    for side, code in codes.items():
        page.get_by_label({"source": "Translate from", "target": "Translate into"}[side]).select_option(code)


def wait_for(page, condition):
    """Wait for the server, while the page's events are still handled."""
    for _ in range(1000):
        if condition():
            return
        page.wait_for_timeout(20)
    raise AssertionError("The server never got there.")
