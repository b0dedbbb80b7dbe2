"""Markdown, with what site generators add to it, and links to headings."""

import pytest
from formats.filling import fill, seen
from helpers import run_mt
from translation.scripted import translate


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("---\ntitle: A dog\n---\n# A dog #\n", "---\ntitle: A dog\n---\n# Ein Hund #\n"),
        ("> - The red dog\r\n>   sees a cat.\r\n", "> - Der rot Hund\r\n>   sieht ein Katze.\r\n"),
        ("A ***red*** _dog_ ~~runs~~ `a dog`", "Ein ***rot*** _Hund_ ~~rennt~~ `a dog`"),
        ("```\na dog\n```\n\n    a dog\n\ndog", "```\na dog\n```\n\n    a dog\n\nHund"),
        ('A [red dog](dog.md "a cat") ![a cat](cat.png)', 'Ein [rot Hund](dog.md "ein Katze") ![ein Katze](cat.png)'),
        (
            "A [dog] and a [cat][].\n\n[dog]: a\n[cat]: b\n",
            "Ein [Hund][dog] und ein [Katze][cat].\n\n[dog]: a\n[cat]: b\n",
        ),
        ("| dog | `a\\|b` cat |\n|---|:-:|\n| dog | dog |\n", "| Hund | `a\\|b` Katze |\n|---|:-:|\n| Hund | Hund |\n"),
        ("- [ ] a dog\n\n[^dog]: A cat runs.\n", "- [ ] ein Hund\n\n[^dog]: Ein Katze rennt.\n"),
        ("> [!NOTE]\n> A dog\n\n:::tip a\nA cat\n:::\n", "> [!NOTE]\n> Ein Hund\n\n:::tip a\nEin Katze\n:::\n"),
        ("A dog $a + b$ runs\n\n$$\na\n$$\n", "Ein Hund $a + b$ rennt\n\n$$\na\n$$\n"),
        (
            'A <kbd>dog</kbd> <img alt="cat">\n\n<p title=dog>\nA dog\n</p>\n',
            'Ein <kbd>dog</kbd> <img alt="Katze">\n\n<p title="Hund">\nEin Hund\n</p>\n',
        ),
        ("A dog  \nA cat\\\ndog", "Ein Hund  \nEin Katze\\\nHund"),
    ],
)
def test_markdown(source, written):
    assert fill(source, "md") == written


def test_a_wrapped_paragraph_is_one_sentence():
    assert seen("1. The dog\n   sees a cat.\n", "md") == ["The dog sees a cat."]


def test_characters_are_escaped_only_where_they_would_be_markup():
    assert fill("dog", "md", lambda text: "2 * 3 [Hund]") == "2 * 3 [Hund]"
    assert fill("dog", "md", lambda text: "1. _Hund_") == "1\\. \\_Hund\\_"


def test_only_tildes_that_the_model_adds_are_escaped():
    assert fill("dog", "md", lambda text: "a~b c~d") == "a\\~b c\\~d"
    assert fill("A dog~2~ runs", "md") == "Ein Hund~2~ rennt"


def test_emphasis_that_asterisks_cannot_spell_is_written_as_tags():
    written = fill(
        "A **dog** runs", "md", lambda text: text.replace("A", "这").replace("dog", "「犬」").replace("runs", "跑")
    )
    assert written == "这<strong>「犬」</strong>跑"


def test_emphasis_in_a_plain_line_comes_through_any_model():
    assert (
        translate("A **red** dog, 2 * 3 * 4", lambda text: "Ein roter Hund, 2 * 3 * 4")
        == "Ein **roter** Hund, 2 * 3 * 4"
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "matter",
    [
        "---\n---",
        "---\n\n---",
        "\ufeff---\n\n# a cat\ntitle: a cat\n\n---",
        "+++\n+++",
        "+++\n\ntitle = 'a cat'\n+++",
        '{\n  "title": "a cat"\n}',
        "---js\n{a: 'cat'}\n---",
    ],
)
def test_front_matter_stays_and_hides_no_prose(matter, line_end):
    page = f"{matter}\ndog\n\n---\n\ndog\n\n+++\n".replace("\n", line_end)
    assert fill(page, "md") == page.replace("dog", "Hund")


def test_prose_between_two_rules_is_not_front_matter():
    assert fill("---\n\n# dog\n\nA cat runs.\n\n---\n", "md") == "---\n\n# Hund\n\nEin Katze rennt.\n\n---\n"


@pytest.mark.parametrize(
    "page",
    [
        "## dog {#cat}",
        "## dog {#cat .red key=a} ##",
        "## dog ## {: #cat }",
        "dog { #cat }\n---",
        "## dog {-}",
        "## dog \\{#cat}",
        "## dog {/* #cat */}",
        "[dog](a){: .red}",
        "dog\n{.red}",
    ],
)
def test_attributes_stay_in_their_place(page):
    assert seen(page, "md") == ["dog"]
    assert fill(page, "md", lambda text: "Hund") == page.replace("dog", "Hund")


def test_the_syntax_of_nested_directives_stays():
    page = (
        '::red\n  :::cat{a="cat"}\n  ---\n  a: cat\n\n  b:\n    - cat\n  ---\n    ::::cat\n    #cat\n    dog\n\n'
        "    - dog\n\n    ```\n    ::\n    cat\n    ```\n    ::::\n  :::\n#cat\ndog\n::\n\n> ::cat\n> dog\n> ::\n"
    )
    assert seen(page, "md") == ["dog"]
    assert fill(page, "md") == page.replace("dog", "Hund")


def test_a_sentence_may_begin_with_colons():
    assert fill("::before sees a dog", "md") == "::before sieht ein Hund"


def test_a_sentence_runs_over_a_hard_break():
    page = "> The dog  \n> sees a cat.\n\nThe cat<br>sees a dog."
    assert seen(page, "md") == ["The cat sees a dog.", "The dog sees a cat."]
    assert fill(page, "md") == "> Der Hund  \n> sieht ein Katze.\n\nDer Katze<br>sieht ein Hund."


@pytest.mark.parametrize(
    ("link", "headings", "written"),
    [
        ("[1](#a-dog)", "# A dog\n# cat", '# <a id="a-dog"></a>Ein Hund\n# Katze'),
        ("[1]: page.md#a-dog", "*A* `dog`?\n---", '<a id="a-dog"></a>*Ein* `dog`?\n---'),
        ("<a href='#caf%C3%A9-dog'>1</a>", "# Café dog", '# <a id="café-dog"></a>Café Hund'),
        ("[1](#cafe-dog)", "# Café & dog", '# <a id="cafe-dog"></a>Café & Hund'),
        (
            "[1](#dog-1) [2](#dog_2)",
            "# dog\n# dog\n# dog",
            '# Hund\n# <a id="dog-1"></a>Hund\n# <a id="dog_2"></a>Hund',
        ),
        ("[1](#dog)", "# dog {#dog}", "# Hund {#dog}"),
        ("[1](#dog)", '# dog <a name="dog"></a>', '# Hund <a name="dog"></a>'),
        ("[1](#tom)", "# Tom", "# Tom"),
        ("[1](https://example.org/#dog)", "# dog", "# Hund"),
    ],
)
def test_a_heading_keeps_the_anchor_that_a_link_needs(link, headings, written):
    assert fill(f"{link}\n\n{headings}\n", "md") == f"{link}\n\n{written}\n"


@pytest.mark.usefixtures("scripted")
def test_a_link_from_another_file_of_the_folder_still_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en/guide").mkdir(parents=True)
    (tmp_path / "en/a.md").write_text("# A dog\n# A cat\n")
    (tmp_path / "en/guide/b.md").write_text("[cat](../a.md#a-cat)\n")
    run_mt("translate", "m", "-i", "en", "-o", "de")
    assert (tmp_path / "de/a.md").read_text() == '# Ein Hund\n# <a id="a-cat"></a>Ein Katze\n'
    assert (tmp_path / "de/guide/b.md").read_text() == "[Katze](../a.md#a-cat)\n"


@pytest.mark.parametrize("ending", ["\n\n</div>dog", "</div>"])
@pytest.mark.parametrize("attribute", ["translate=no", "class=notranslate", "lang=fr"])
def test_markdown_inside_an_untranslated_element_stays(attribute, ending):
    page = f"dog\n\n<div {attribute}>\n\n# cat\n\n<div>cat</div>\n\ncat{ending}\n\ndog\n"
    assert fill(page, "md") == page.replace("dog", "Hund")
