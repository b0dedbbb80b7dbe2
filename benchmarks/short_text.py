"""Measure how a Multi30k model translates text that is no plain sentence. All of it is made from validation data.

python -m benchmarks.short_text MODEL MULTI30K_FOLDER [--raw] [--show]

A phrase is right if it is exactly the reference's. A noun may also be in another form that the corpus pairs it with,
such as Hunde for Hunden, as the reference has the form that its sentence needs.
"""

import argparse
import re
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.text_handling import WORD, NounFinder, bleu, read, replace_word
from mt import Translator

SENTENCES = 200
LONGEST_SHORT_SENTENCE = 10  # words
COMMON_COUNT = 10  # training sentences
ENDINGS = ("", "n", "en", "s", "es")
# A subject such as "A young woman". The German has as many words, and only its last word is a noun.
SUBJECT = re.compile(r"(?:An?|The|Two|Three|Four|Several) (?:[a-z]+ )?")
ENCLOSURES = {
    "Brackets": ("({})", r"\(.+\)"),
    "Single quotes": ("'{}'", r"['‚‘].+['‘’]"),
    "Double quotes": ('"{}"', r"[\"„“].+[\"“”]"),
}
CLOSING_SIGNS = ("?", "!", "…", "...", ":", "")


def report(name, sources, outputs, are_right, show):
    right = sum(are_right)
    print(f"{name:<44}{right / len(sources):7.1%} of {len(sources)}", flush=True)
    for source, output, is_right in zip(sources, outputs, are_right, strict=True):
        if show and not is_right:
            print(f"    {source}  ->  {output}")


def common_nouns(nouns):
    """Return each common English noun with the German nouns that the references have for it, in all their forms."""
    forms = {}
    for noun in sorted(set().union(*nouns)):
        if noun.count_in_training >= COMMON_COUNT:
            forms.setdefault(noun.english, set()).update(noun.german.removesuffix(ending) for ending in ENDINGS)
    return forms


def subjects(pairs, nouns):
    """Return the phrases that open both sides of a pair and end in a noun, each with the references' translations."""
    translations = {}
    for (source, reference), found in zip(pairs, nouns, strict=True):
        for noun in found:
            english = re.match(rf"{SUBJECT.pattern}{noun.english}\b", source)
            german = re.match(rf"\w+ (?:[a-zäöüß]+ )?{noun.german}\b", reference)
            is_parallel = english and german and english[0].count(" ") == german[0].count(" ")
            if is_parallel and noun.count_in_training >= COMMON_COUNT:
                translations.setdefault(english[0], set()).add(german[0])
    return translations


def phrases(translate, pairs, nouns, check):
    forms = common_nouns(nouns)
    openings = subjects(pairs, nouns)
    totals = Counter()
    for name, wanted in {
        "Nouns in lower case": forms,
        "Nouns with a capital": {english.capitalize(): german for english, german in forms.items()},
        "Phrases": openings,
    }.items():
        outputs = translate(list(wanted))
        are_right = [output in right for output, right in zip(outputs, wanted.values(), strict=True)]
        check(name, list(wanted), outputs, are_right)
        totals.update(are_right)
    print(f"{'Nouns and phrases together':<44}{totals[True] / totals.total():7.1%} of {totals.total()}")


def title_case(translate, pairs, check):
    sources = [source for source, _ in pairs if len(source.split()) <= LONGEST_SHORT_SENTENCE][:SENTENCES]
    titles = [WORD.sub(lambda word: word[0][0].upper() + word[0][1:], source) for source in sources]
    outputs = translate(titles)
    plain = translate(sources)
    are_same = [
        WORD.findall(one.lower()) == WORD.findall(other.lower()) for one, other in zip(outputs, plain, strict=True)
    ]
    check("Title Case gives the plain form's words", titles, outputs, are_same)


def enclosures(translate, pairs, nouns, check):
    """Enclose a noun, the last three words, or the whole sentence, in turn."""
    chosen = [(pair, found[-1]) for pair, found in zip(pairs, nouns, strict=True) if found and is_plain(pair[0])]
    chosen = chosen[:SENTENCES]
    references = [reference for (_, reference), _ in chosen]
    baseline = bleu(translate([source for (source, _), _ in chosen]), references)
    for name, (template, pattern) in ENCLOSURES.items():
        sources = []
        for number, ((source, _), noun) in enumerate(chosen):
            start, *last_words = source[:-1].rsplit(" ", 3)
            forms = [
                replace_word(source, noun.english, template),
                f"{start} {template.format(' '.join(last_words))}.",
                template.format(source),
            ]
            sources.append(forms[number % len(forms)])
        outputs = translate(sources)
        check(f"{name} kept", sources, outputs, [bool(re.search(pattern, output)) for output in outputs])
        bare = [re.sub("[()'‚‘’\"„“”]", "", output) for output in outputs]
        print(f"  BLEU without the signs {bleu(bare, references):.1f}, and {baseline:.1f} for the plain sentences")


def closing_signs(translate, pairs, check):
    plain = [source[:-1] for source, _ in pairs if is_plain(source)][:SENTENCES]
    for sign in CLOSING_SIGNS:
        sources = [source + sign for source in plain]
        outputs = translate(sources)
        are_kept = [output.endswith(sign) and output.removesuffix(sign)[-1:].isalnum() for output in outputs]
        check(f"A closing {sign} kept" if sign else "No closing sign kept", sources, outputs, are_kept)


def is_plain(source):
    return bool(re.fullmatch(r"[\w ,-]+\w\.", source))


def measure(translate, multi30k, show=False):
    valid = read(multi30k / "val")
    finder = NounFinder(read(multi30k / "train"), valid)
    nouns = [finder.find(*pair) for pair in valid]
    check = partial(report, show=show)
    phrases(translate, valid, nouns, check)
    title_case(translate, valid, check)
    enclosures(translate, valid, nouns, check)
    closing_signs(translate, valid, check)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("multi30k", type=Path, help="the folder with train.en, train.de, val.en and val.de")
    parser.add_argument("--raw", action="store_true", help="measure the model alone, without text handling")
    parser.add_argument("--show", action="store_true", help="print each text that is not right")
    given = parser.parse_args()
    translator = Translator.load(given.model, source_lang="en", target_lang="de")
    measure(partial(translator.translate, raw=given.raw), given.multi30k, given.show)


if __name__ == "__main__":
    main()
