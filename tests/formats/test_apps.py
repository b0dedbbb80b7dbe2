"""The files of apps (JSON, Android's XML and Apple's .strings), as documents and as corpora."""

import json

import pytest
from formats.filling import fill, seen
from helpers import run_mt
from translation.scripted import ScriptedEngine

import mt


def resources(entries):
    return f'<resources xmlns:xliff="urn:x">{entries}</resources>'


@pytest.mark.parametrize(
    ("source", "written"),
    [
        (
            '{"dog": ["A dog", 1.50, {"a": "$t(dog) cat"}]} // a dog',
            '{"dog": ["Ein Hund", 1.50, {"a": "$t(dog) Katze"}]} // a dog',
        ),
        (
            '{"@@locale": "en", "a": "dog", "@a": {"description": "dog"}}',
            '{"@@locale": "de", "a": "Hund", "@a": {"description": "dog"}}',
        ),
        ('{"a": {"message": "dog", "description": "dog"}}', '{"a": {"message": "Hund", "description": "dog"}}'),
        (
            '{"a": {"message": "dog", "description": "dog"}, "b": "cat"}',
            '{"a": {"message": "Hund", "description": "Hund"}, "b": "Katze"}',
        ),
        ('{"a": "\\u00e9 sleeps\\n\\"dog\\""}', '{"a": "\\u00e9 schl\\u00e4ft\\n\\"Hund\\""}'),
        (
            '{"a": "A @:the.dog runs", "b": "https://a.org/dog"}',
            '{"a": "Ein @:the.dog rennt", "b": "https://a.org/dog"}',
        ),
        ('{"a": "{n, plural, one {a dog} other {# files}}"}', '{"a": "{n, plural, one {ein Hund} other {# Dateien}}"}'),
    ],
)
def test_json(source, written):
    assert fill(source, "json") == written


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", {"zero": "Hund", "one": "eine Datei", "other": "{{n}} Dateien"}),
        ("ja", {"zero": "Hund", "one": "eine Datei", "other": "{{n}} Dateien"}),
        ("ru", {"zero": "Hund", **dict.fromkeys(("one", "few", "many", "other"), "{{n}} Dateien")}),
        ("lv", dict.fromkeys(("zero", "one", "other"), "{{n}} Dateien")),
        ("pl", {"zero": "Hund", "one": "eine Datei", **dict.fromkeys(("few", "many", "other"), "{{n}} Dateien")}),
    ],
)
@pytest.mark.parametrize("order", [list, reversed])
def test_plurals_get_the_forms_of_the_target_language(language, forms, order):
    source = dict(order([("f_zero", "dog"), ("f_one", "one file"), ("f_other", "{{n}} files")]))
    written = fill(json.dumps(source, indent=2), "json", target=language)
    assert json.loads(written) == {f"f_{name}": text for name, text in forms.items()}
    assert written == json.dumps(json.loads(written), indent=2)


@pytest.mark.parametrize("language", ["de", "ja", "ru", "ar"])
@pytest.mark.parametrize(
    "source",
    [
        {"step_one": "A dog runs.", "step_two": "A cat runs.", "step_other": "A dog sleeps."},
        {"step_one": "1 of {{count}}", "step_two": "2 of {{count}}", "step_other": "Any of {{count}}"},
        {"pick_one": "Pick one, {{name}}", "pick_other": "Pick another, {{name}}"},
        {"option_one": "Option 1", "option_other": "Option 2"},
        {"gender_other": "Other", "n_other": "{{count}} others"},
    ],
)
def test_keys_that_only_look_like_a_plural_are_the_same_in_any_language(source, language):
    assert list(json.loads(fill(json.dumps(source), "json", target=language))) == list(source)


@pytest.mark.parametrize(
    ("one", "other"),
    [("A file", "{{count, number}} files"), ("%d file", "%d files"), ("Open this entry", "Open all of the entries")],
)
def test_a_plural_is_recognised_by_its_count_or_its_endings(one, other):
    written = fill(json.dumps({"f_one": one, "f_other": other}), "json", target="pl")
    assert list(json.loads(written)) == ["f_one", "f_few", "f_many", "f_other"]


@pytest.mark.parametrize(
    ("one", "other", "shows_number"),
    [
        ("%d dog", "%d files", True),
        ("%d dog", "%1$d files", True),
        ("{{count}} dog", "{{count, number}} files", True),
        ("%d <b>dog</b>", "%d files", True),
        ("one dog", "%d files", False),
        ("<b>one</b> dog", "%d files", False),
        ("the dog {{name}}", "{{count}} files", False),
        ("%1$d dog, %2$s", "%1$d files", False),
    ],
)
@pytest.mark.parametrize("name", ["json", "android", "po"])
def test_the_russian_form_for_1_and_21_is_the_singular_only_if_that_shows_the_number(name, one, other, shows_number):
    items = f'<item quantity="one">{one}</item><item quantity="other">{other}</item>'
    sources = {
        "json": json.dumps({"f_one": one, "f_other": other}),
        "android": resources(f'<plurals name="f">{items}</plurals>'),
        "po": f'msgid "{one}"\nmsgid_plural "{other}"\nmsgstr[0] ""\nmsgstr[1] ""\n',
    }
    assert ("Hund" in fill(sources[name], name, target="ru")) == shows_number


def test_a_number_in_an_android_code_or_in_a_gettext_dialect_is_seen():
    items = '<item quantity="one">one dog</item><item quantity="other"><xliff:g>%d</xliff:g> files</item>'
    assert "Hund" not in fill(resources(f'<plurals name="f">{items}</plurals>'), "android", target="ru")
    entry = '#, lisp-format\nmsgid "one dog"\nmsgid_plural "~D files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert "Hund" not in fill(entry, "po", target="ru")


def flagged_plurals(source, name, target, **arguments):
    translator = mt.Translator(ScriptedEngine(languages=("en", target)))
    results = translator.translate_document(source.encode(), name, **arguments).results
    return [result.id for result in results if any(flag.startswith("plural: ") for flag in result.flags)]


@pytest.mark.parametrize(("language", "is_copied"), [("pl", True), ("de", False), ("fr", False), ("ja", False)])
@pytest.mark.parametrize(
    ("name", "source", "ids"),
    [
        ("json", '{"f_one": "{{count}} file", "f_other": "{{count}} files"}', ["f_few", "f_many"]),
        ("arb", '{"f": "{n, plural, one {# file} other {# files}}"}', ["f"]),
        ("po", 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n', ["%d file"]),
    ],
)
def test_a_plural_form_that_copies_another_is_flagged(name, source, ids, language, is_copied):
    assert flagged_plurals(source, name, language) == (ids if is_copied else [])


def test_a_plural_form_that_a_memory_has_under_its_key_is_not_flagged(tmp_path):
    source = '{"f_one": "{{count}} file", "f_other": "{{count}} files"}'
    (tmp_path / "en.json").write_text(source)
    (tmp_path / "pl.json").write_text('{"f_few": "{{count}} pliki", "f_other": "{{count}} pliku"}')
    assert flagged_plurals(source, "json", "pl", memory=f"{tmp_path}/en.json::{tmp_path}/pl.json") == ["f_many"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_android_does_not_translate_is_left_out(line_end):
    lines = [
        '  <string name="a" translatable="false">dog</string>',
        '  <string-array name="b" translatable="false">',
        "    <item>dog</item>",
        "  </string-array>",
        '  <plurals name="c" translatable="false"><item quantity="other">dog</item></plurals>',
        '  <string name="d" translatable="false"/><string name="e">dog</string>',
        '  <string-array name="f"><item translatable="false">dog</item><item>dog</item></string-array>',
    ]
    kept = [
        '  <string name="e">Hund</string>',
        '  <string-array name="f"><item translatable="false">dog</item><item>Hund</item></string-array>',
    ]
    assert fill(resources(line_end.join(["", *lines, ""])), "android") == resources(line_end.join(["", *kept, ""]))
    whole = '<resources translatable="false">{}</resources>'.format
    assert fill(whole('<string name="a">dog</string>'), "android") == whole("")


def test_android_plurals():
    def plurals(**forms):
        items = "".join(f'\n  <item quantity="{name}">{text}</item>' for name, text in forms.items())
        return resources(f'<plurals name="a">{items}\n</plurals>')

    source = plurals(one="%d <b>file</b>", other="%d <b>files</b>")
    several = "%d <b>Dateien</b>"
    assert fill(source, "xml", target="uk") == plurals(one="%d <b>Datei</b>", few=several, many=several, other=several)
    assert fill(source, "xml", target="zh") == plurals(other=several)


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ('Tom\\\'s \\"dog\\" &amp; a\n   cat\\nruns', 'Tom\\\'s \\"Hund\\" &amp; ein Katze\\nrennt'),
        ('"Tom\'s dog "', '"Tom\\\'s Hund "'),
        ("dog\\u0020", '"Hund "'),
        ('A <xliff:g id="a">red %1$s</xliff:g> <b>dog</b>', 'Ein <xliff:g id="a">red %1$s</xliff:g> <b>Hund</b>'),
        ('<![CDATA[A <a href="x">dog</a>]]>', '<![CDATA[Ein <a href=\\"x\\">Hund</a>]]>'),
        ("A &lt;b>dog&lt;/b>", "Ein &lt;b&gt;Hund&lt;/b&gt;"),
        ("@string/dog", "@string/dog"),
        ("?android:attr/dog", "?android:attr/dog"),
        ("\\@ a dog", "\\@ ein Hund"),
    ],
)
def test_android(source, written):
    def file(text):
        return resources(f'<!-- dog --><string name="dog">{text}</string>')

    assert fill(file(source), "android") == file(written)


def test_an_entity_of_the_file_stays_one_and_none_is_fetched(tmp_path):
    own = '<!DOCTYPE resources [<!ENTITY app "Red Dog">]>' + resources('<string name="a">Open &app;</string>')
    assert fill(own, "android") == own.replace("Open", "Öffnen")
    (tmp_path / "secret").write_text("secret")
    with pytest.raises(mt.MtError, match="line 1: not well-formed"):
        fill(own.replace('"Red Dog"', f'SYSTEM "{(tmp_path / "secret").as_uri()}"'), "android")


def test_apple_strings_stay_in_utf_16():
    source = '/* a dog */\n"A dog" = "A \\"dog\\"\\n%@ \\UD83D\\UDE00"; // cat\ndog = dog;\n'
    written = '/* a dog */\n"A dog" = "Ein \\"Hund\\"\\n%@ 😀"; // cat\ndog = "Hund";\n'
    translator = mt.Translator(ScriptedEngine())
    assert translator.translate_document(source.encode("utf-16"), "strings").content == written.encode("utf-16")
    assert seen('"a" = "Tom\\\'s dog";', "strings") == ["Tom's dog"]


@pytest.mark.parametrize(
    ("suffix", "source", "target", "pairs"),
    [
        (
            "json",
            '{"a": "dog", "b": {"c": "cat"}, "d": "new"}',
            '{"b": {"c": "Katze"}, "old": "alt", "a": "Hund"}',
            [("dog", "Hund"), ("cat", "Katze")],
        ),
        (
            "json",
            '{"f_one": "file", "f_other": "files"}',
            '{"f_one": "plik", "f_few": "pliki", "f_other": "pliku"}',
            [("file", "plik"), ("files", "pliku"), ("files", "pliki")],
        ),
        (
            "arb",
            '{"@@locale": "en", "a": "dog", "@a": {"description": "x"}}',
            '{"@@locale": "de", "a": "Hund", "@a": {"description": "x"}}',
            [("dog", "Hund")],
        ),
        (
            "xml",
            resources('<string name="a">Tom\\\'s <b>dog</b></string>'),
            resources('<string name="a">Toms <b>Hund</b></string>'),
            [("Tom's dog", "Toms Hund")],
        ),
        ("strings", '"a" = "dog"; "b" = "cat";', '"b" = "Katze"; "a" = "Hund";', [("dog", "Hund"), ("cat", "Katze")]),
    ],
)
def test_two_files_are_paired_by_key(tmp_path, suffix, source, target, pairs):
    (tmp_path / f"en.{suffix}").write_text(source)
    (tmp_path / f"de.{suffix}").write_text(target)
    data = f"{tmp_path}/en.{suffix}::{tmp_path}/de.{suffix}"
    assert run_mt("data", data, "-s", "en", "-t", "de", "-o", tmp_path / "pairs.jsonl").returncode == 0
    rows = map(json.loads, (tmp_path / "pairs.jsonl").read_text().splitlines())
    assert [(row["en"], row["de"]) for row in rows] == pairs


def test_files_of_different_apps_are_refused(tmp_path, refused):
    (tmp_path / "en.json").write_text('{"a": "dog"}')
    (tmp_path / "de.json").write_text('{"b": "Hund"}')
    refused("no key in common", "data", f"{tmp_path}/en.json::{tmp_path}/de.json", "-s", "en", "-t", "de")
