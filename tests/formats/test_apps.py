"""JSON, Android's and Apple's strings: as documents, and as corpora."""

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
        ("ja", {"zero": "Hund", "other": "{{n}} Dateien"}),
        ("ru", {"zero": "Hund", **dict.fromkeys(("one", "few", "many", "other"), "{{n}} Dateien")}),
        ("pl", {"zero": "Hund", "one": "eine Datei", **dict.fromkeys(("few", "many", "other"), "{{n}} Dateien")}),
    ],
)
@pytest.mark.parametrize("order", [list, reversed])
def test_plurals_get_the_forms_of_the_target_language(language, forms, order):
    source = dict(order([("f_zero", "dog"), ("f_one", "one file"), ("f_other", "{{n}} files")]))
    written = fill(json.dumps(source, indent=2), "json", target=language)
    assert json.loads(written) == {f"f_{name}": text for name, text in forms.items()}
    assert written == json.dumps(json.loads(written), indent=2)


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
        return resources(
            f'<!-- dog --><string name="dog">{text}</string><string name="b" translatable="false">dog</string>'
        )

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
