import pytest
import regex

from mt.text.languages import CJK_SCRIPTS, UNSPACED_SCRIPTS, language_named, matching_labels, script_pattern


def test_the_pattern_of_unspaced_scripts_matches_their_letters_and_no_others():
    assert regex.findall(f"[{script_pattern(UNSPACED_SCRIPTS)}]", "a狗あアกកກကཀ한я、") == list("狗あアกកກကཀ")


def test_a_shared_pattern_includes_the_punctuation_of_its_scripts():
    assert regex.findall(f"[{script_pattern(CJK_SCRIPTS, shared=True)}]", "a狗、ーก,") == list("狗、ー")


@pytest.mark.parametrize(
    ("label", "code"),
    [("DE", "de"), ("Deutsch", "de"), ("German (CH)", "de-CH"), ("English notes", None), ("src", None)],
)
def test_only_a_whole_code_or_name_names_a_language(label, code):
    assert language_named(label) == code


def test_a_variety_matches_its_language_unless_the_two_conflict():
    assert matching_labels("en", ["en-US", "English", "de"]) == ["English"]
    assert matching_labels("en", ["en-US", "en-GB", "de"]) == ["en-US", "en-GB"]
    assert matching_labels("zh-TW", ["zh-Hans", "zh-CN"]) == []
