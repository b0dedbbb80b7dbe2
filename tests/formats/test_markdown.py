"""What site generators add to Markdown, and links to headings."""

import pytest
from formats.filling import fill, seen
from helpers import run_mt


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


def test_prose_between_two_rules_is_no_front_matter():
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


def test_the_frames_of_nested_blocks_stay():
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
def test_a_link_from_another_file_of_the_folder_arrives(tmp_path, monkeypatch):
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
