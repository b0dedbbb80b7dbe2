import json
import random
from xml.etree import ElementTree

import polib
import pytest
from helpers import run_mt, sample_lines
from rapidfuzz import fuzz
from translation.scripted import ScriptedEngine

import mt

CHOICE = "{n, plural, one {A file of {name}} other {# files of {name}}}"
TRANSLATED_CHOICE = "{n, plural, =0 {Keine} one {# Datei von {name}} other {# Dateien von {name}}}"


@pytest.fixture
def memory(tmp_path):
    def write(*pairs, target="de", name="memory"):
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(json.dumps({"en": source, target: text}) + "\n" for source, text in pairs))
        return path

    return write


def result_of(text, memory, target="de"):
    return mt.Translator(ScriptedEngine(languages=("en", target))).translate_segments(text, memory=memory)[0]


def filled(text, name, memory, target="de"):
    translator = mt.Translator(ScriptedEngine(languages=("en", target)))
    return translator.translate_document(text.encode(), name, memory=memory).content.decode()


def xliff(*units):
    body = "".join(f'<trans-unit id="{key}">{content}</trans-unit>' for key, content in units)
    return f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{body}</body></file></xliff>'


@pytest.mark.parametrize(
    ("source", "target", "text", "translation"),
    [
        ("Close", "Zu  damit…", "Close", "Zu  damit…"),
        ("OK", "OK", "OK", "OK"),
        ("Close the\nfile ", "Datei\nzu ", "  Close the file", "  Datei zu"),
        ("Caf\u00e9", "Kaffee", "Cafe\u0301", "Kaffee"),
        ("Hello, %s!", "Hallo, %s!", "Hello, {name}!", "Hallo, {name}!"),
        ("{a} of {b}", "{b}: {a}", "%1$s of %2$s", "%2$s: %1$s"),
        ("%s of %s", "%s von %s", "{a} of {b}", "{a} von {b}"),
        ("Page 3 of 1,200", "Von 1.200 Seite 3", "Page 4 of 35,000", "Von 35.000 Seite 4"),
        ("Press <b>here</b>", "<b>Hier</b> drücken", 'Press <a href="x">here</a>', '<a href="x">Hier</a> drücken'),
        ("Close it.", "Mach zu.", "Close it. Close it.", "Mach zu. Mach zu."),
        ("%d of %s", "%2$s: %1$d", "%d of %s", "%2$s: %1$d"),
        ("2 files & more", "Zwei Dateien &amp; mehr", "2 files & more", "Zwei Dateien &amp; mehr"),
        ('<a title="Go">Go</a>', '<a title="Los">Los</a>', '<a title="Go">Go</a>', '<a title="Los">Los</a>'),
        ("At 5 pm", "Um 17 Uhr", "At 5 pm", "Um 17 Uhr"),
        ("Page 2 at 5 pm", "S. 2, 17 Uhr", "Page 3 at 5 pm", "S. 3, 17 Uhr"),
        (CHOICE, TRANSLATED_CHOICE, CHOICE, TRANSLATED_CHOICE),
    ],
)
def test_an_exact_match_is_reused(memory, source, target, text, translation):
    result = result_of(text, memory((source, target)))
    assert (result.translation, result.origin, result.flags, result.match) == (translation, "memory", [], None)


@pytest.mark.parametrize(
    ("source", "target", "text", "language"),
    [
        ("Delete the 2 files", "Zwei Dateien weg", "Delete the 3 files", "de"),
        ("Delete the 2 files", "Usuń 2 pliki", "Delete the 5 files", "pl"),
        ("This is page 2 of 2", "Seite 2 von 2", "This is page 3 of 4", "de"),
        ("It weighs 25 kilos", "25 Kilo", "It weighs 2.5 kilos", "de"),
        ("Here is the {a} of the {b}", "{b}: {a}", "Here is the %s of the %d", "de"),
        ("Delete the file", "Datei weg", "Delete the files", "de"),
        ("Delete the file", "Datei weg", "delete the file", "de"),
        ("It ends at 12 pm.", "Es endet um 12 Uhr.", "It ends at 5 pm.", "de"),
        ("The show ends at 9:00", "上午9:00结束", "The show ends at 17:00", "zh"),
        ("The show ends at 9", "Ende um 9 Uhr früh", "The show ends at 17", "de"),
        ("This is floor 2", "2nd floor", "This is floor 3", "de"),
        ("It costs 1.5 billion", "15亿", "It costs 2 billion", "zh"),
    ],
)
def test_a_unit_that_needs_a_guess_is_only_offered(memory, source, target, text, language):
    result = result_of(text, memory((source, target), target=language), language)
    assert (result.origin, result.match.source, result.match.translation) == ("model", source, target)
    assert 75 <= result.match.similarity < 100


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%d dogs see %s.", "%s sieht %d Hunde."),
        ("%d dogs see %s.", "%2$d Hunde sehen %1$s."),
        ("The dog sees {name}.", "Der Hund sieht {Name}."),
        ("The dog sees {name}.", "Der Hund sieht ihn."),
        ("The dog sees $1.", "Der Hund sieht $2."),
        ("The dog runs.", "%s rennt."),
        ("The <b>dog</b> runs.", "Der <b>Hund rennt."),
        ("The <b>dog</b> runs.", "Der Hund rennt."),
        ('The <a href="%s">dog</a> runs.', 'Der <a href="">Hund</a> rennt.'),
        ("The dog sees example.org now.", "Der Hund sieht es."),
        ("The dog sees 5 cats.", "Der Hund sieht 6 Katzen."),
        ("The dog sees -5 cats.", "Der Hund sieht 5 Katzen."),
        ("The dog sees 300 cats.", "Der Hund sieht Katzen."),
        (CHOICE, TRANSLATED_CHOICE.replace("{n,", "{Zahl,")),
        (CHOICE, TRANSLATED_CHOICE.replace("{name}", "{Name}", 1)),
    ],
)
def test_a_unit_that_would_fail_as_a_models_output_is_only_offered(memory, source, target):
    path = memory((source, target))
    result = result_of(source, path)
    assert (result.origin, result.match.translation) == ("model", target)
    assert target not in result_of(f"A cat sleeps. {source}", path).translation


def test_a_valid_unit_is_used_instead_of_a_broken_one(memory):
    assert result_of("Hi, {a}", memory(("Hi, {a}", "Hallo, {a}"), ("Hi, {a}", "Hallo"))).translation == "Hallo, {a}"


@pytest.mark.parametrize(
    ("singular", "plural", "is_reused"),
    [
        ("%s: eine Datei", "%s: %d Dateien", True),
        ("%s: %d Datei", "%d Dateien in %s", False),
        ("%d Datei in %s", "%s: %d Dateien", False),
        ("%s: %d Datei", "%s: Dateien", False),
    ],
)
def test_every_plural_form_is_checked(tmp_path, singular, plural, is_reused):
    entry = 'msgctxt "a"\nmsgid "%s has %d file"\nmsgid_plural "%s has %d files"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
    (tmp_path / "old.po").write_text(entry.format(singular, plural))
    (written,) = polib.pofile(filled(entry.format("", ""), "po", tmp_path / "old.po"))
    assert (written.msgstr_plural == {0: singular, 1: plural}, written.fuzzy) == (is_reused, not is_reused)


def test_the_directives_of_an_entrys_own_language_are_checked(tmp_path):
    entry = '#, lisp-format\nmsgid "~D dog"\nmsgid_plural "~D dogs"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
    (tmp_path / "old.po").write_text(entry.format("~D Hund", "~A Hunde"))
    (written,) = polib.pofile(filled(entry.format("", ""), "po", tmp_path / "old.po"))
    assert (written.msgstr_plural[1], written.fuzzy) == ("~D dogs", True)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("The dog has %d.", "Der Köter hat %d zu 100%", "Der Hund has %d."),
        ("The dog.\n", "Der Köter.", "Der Köter.\n"),
        ("The dog.", "\nDer Köter.\n", "Der Köter."),
    ],
)
def test_no_unit_gives_an_entry_that_gettext_refuses(memory, source, target, expected):
    template = f'#, c-format\nmsgid {json.dumps(source)}\nmsgstr ""\n'
    assert polib.pofile(filled(template, "po", memory((source, target))))[0].msgstr == expected


def test_the_model_gets_only_the_sentences_that_the_memory_lacks(memory):
    engine = ScriptedEngine()
    (result,) = mt.Translator(engine).translate_segments("Close it. A dog runs.", memory=memory(("Close it.", "Zu.")))
    assert (result.translation, result.origin, engine.seen) == ("Zu. Ein Hund rennt.", "model", ["A dog runs."])


def test_the_same_text_wins_and_then_the_earlier_memory(memory):
    memories = [memory(("Page 2", "S. 2"), ("Close", "Zu")), memory(("Page 3", "Blatt 3"), ("Close", "Nah"), name="b")]
    assert [result_of(text, memories).translation for text in ("Page 3", "Page 4", "Close")] == [
        "Blatt 3",
        "S. 4",
        "Zu",
    ]


def test_a_later_unit_corrects_an_earlier_one(memory):
    assert result_of("Close", memory(("Close", "Nah"), ("Close", "Zu"))).translation == "Zu"


def test_a_changed_memory_is_read_again(memory):
    assert [result_of("Close", memory(("Close", target))).translation for target in ("Zu", "Nah")] == ["Zu", "Nah"]


def test_the_index_finds_what_comparing_with_every_unit_finds(memory):
    sources = sorted(set(sample_lines("valid.en")))
    loaded = mt.Translator(ScriptedEngine()).load_memory(memory(*((source, "x") for source in sources)))
    draw = random.Random(1)
    found = 0
    for source in draw.sample([each for each in sources if len(each.split()) > 6], 50):
        words = source.split()
        words[draw.randrange(len(words))] = "zebra"
        match = result_of(" ".join(words), loaded).match
        found += match is not None and match.similarity == int(
            max(fuzz.ratio(" ".join(words), each) for each in sources)
        )
    assert found >= 48


def test_xliff_is_refilled_from_itself_by_id_and_with_its_codes(tmp_path):
    units = [
        ("verb", "Close", "Schließen"),
        ("near", "Close", "Nah"),
        ("codes", '<x id="1"/> has <g id="2">a <x id="3"/></g>', '<g id="2">Ein <x id="3"/></g> hat <x id="1"/>'),
    ]
    (tmp_path / "old.xlf").write_text(
        xliff(*((key, f"<source>{a}</source><target>{b}</target>") for key, a, b in units))
    )
    written = filled(
        xliff(*((key, f"<source>{a}</source>") for key, a, _ in reversed(units))), "xliff", tmp_path / "old.xlf"
    )
    for _, source, target in units:
        assert (
            f'{source}</source><target state="translated" state-qualifier="leveraged-tm">{target}</target>' in written
        )


def test_a_unit_with_inline_codes_is_reused_for_html_and_for_plain_text(tmp_path):
    def side(language, text):
        seg = text.replace("[", '<bpt i="1">{b</bpt>').replace("]", '<ept i="1">}</ept>')
        return f'<tuv xml:lang="{language}"><seg>{seg}</seg></tuv>'

    (tmp_path / "a.tmx").write_text(
        f"<tmx><body><tu>{side('en', 'Press [here]')}{side('de', '[Hier] &lt; drücken')}</tu></body></tmx>"
    )
    assert filled("<p>Press <a href=x>here</a>", "html", tmp_path / "a.tmx") == "<p><a href=x>Hier</a> &lt; drücken"
    assert result_of("Press here", tmp_path / "a.tmx").translation == "Hier < drücken"


def test_po_is_refilled_by_context_and_with_every_plural_form(tmp_path):
    header = 'msgid ""\nmsgstr "Language: pl\\nPlural-Forms: nplurals=3; plural=n==1 ? 0 : n<5 ? 1 : 2;\\n"\n\n'
    entries = (
        'msgctxt "a"\nmsgid "Close"\nmsgstr "{}"\n\nmsgctxt "b"\nmsgid "Close"\nmsgstr "{}"\n\n'
        'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\nmsgstr[2] "{}"\n\n'
    )
    old = header + entries.format("Zamknij", "Blisko", "%d plik", "%d pliki", "%d plików")
    (tmp_path / "old.po").write_text(
        old + '#, fuzzy\nmsgid "dog"\nmsgstr "kot"\n\nmsgid "Open the files"\nmsgstr "Otwórz"\n'
    )
    source = header + entries.format(*[""] * 5) + 'msgid "dog"\nmsgstr ""\n\nmsgid "Open the file"\nmsgstr ""\n'
    *reused, dog, near = polib.pofile(filled(source, "po", tmp_path / "old.po", "pl"))
    assert [(each.msgstr, each.msgstr_plural) for each in reused] == [
        (each.msgstr, each.msgstr_plural) for each in polib.pofile(old)
    ]
    assert {(each.fuzzy, each.tcomment) for each in reused} == {(False, "mt: from the memory")}
    assert (dog.msgstr, dog.fuzzy, near.fuzzy) == ("Hund", True, True)
    assert 'mt: 96% match in the memory: "Open the files" is "Otwórz"' in near.tcomment


def test_a_close_match_is_an_alternative_in_xliff(memory):
    written = filled(xliff(("a", "<source>Open the file</source>")), "xliff", memory(("Open the files", "<Auf>")))
    alternative = ElementTree.fromstring(written).find(".//alt-trans")
    assert (alternative.get("match-quality"), list(alternative.itertext())) == ("96%", ["Open the files", "<Auf>"])


def test_the_command(scripted, memory, refused):
    path = memory(("Close", "Zu"), ("Open the files", "Auf"))
    done = run_mt("translate", "m", "Close", "Open the file", "--memory", path, "--json")
    reused, near = map(json.loads, done.stdout.splitlines())
    assert (reused["origin"], near["origin"], "match" in reused) == ("memory", "model", False)
    assert near["match"] == {"source": "Open the files", "translation": "Auf", "similarity": 96}
    assert "Lines from the memory: 1 of 2. With a close match there: 1." in done.stderr
    assert (
        json.loads(run_mt("evaluate", "m", "--test", path, "--memory", path, "--json").stdout)["systems"][0]["chrf"]
        == 100
    )
    refused("also an input", "translate", "m", "Close", "--memory", path, "-o", path, "--json")
    refused("--raw", "translate", "m", "Close", "--memory", path, "--raw")
