"""Measure what text handling costs and gains, on Multi30k's English-German validation set.

python -m benchmarks.text_handling MODEL MULTI30K_FOLDER [--only plain,placeholders,...]
"""

import argparse
import re
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from typing import NamedTuple

import sacrebleu

from mt import Translator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings

WORD = re.compile(r"\w+(?:['-]\w+)*")
PERSON = re.compile(r"^A (?:young |little )?(?:man|woman|boy|girl)\b")
COUNT = re.compile(r"\b(?:two|three|four|five|several)\b", re.IGNORECASE)
NAME_PARTS = [
    ["Bar", "Chi", "Dru", "El", "Fen", "Gwa", "Har", "Is", "Jo", "Kra", "Mu", "Ny", "Quil", "Shan", "Tho", "Vel", "Zo"],
    ["", "", "ba", "de", "gi", "ko", "la", "mi", "ran", "sto", "the", "wu"],
    ["berg", "dor", "ez", "ford", "ika", "kov", "lyn", "mann", "nez", "ra", "sen", "ski", "to", "wick", "xa"],
]
PLACEHOLDER_SENTENCES = 200
GLOSSARY_TERMS = 100
# An English word and a German noun count as translations of each other if they reach both of these limits.
LEAST_DICE = 0.5
LEAST_TOGETHER = 2


class Noun(NamedTuple):
    english: str
    german: str
    count_in_training: int


def bleu(hypotheses, references, lowercase=False):
    return sacrebleu.corpus_bleu(hypotheses, [references], lowercase=lowercase).score


def report(name, value, compared_to, baseline):
    print(f"{name:<44}{value:8.2f}   {compared_to}: {baseline:.2f} ({value - baseline:+.2f})", flush=True)


def read(prefix):
    pairs = read_pairs(str(prefix), DataSettings(source_lang="en", target_lang="de"))
    return [(pair.source, pair.target) for pair in pairs]


def german_nouns(sentence):
    """Return the capitalised words, except the first word."""
    return [word for word in WORD.findall(sentence)[1:] if word.istitle()]


class NounFinder:
    """Finds the English word for a German noun, without a model.

    Each of the two words must be the other's best match by Dice's coefficient of co-occurrence.
    """

    def __init__(self, train, valid):
        self.word_counts = Counter()
        self.noun_counts = Counter()
        self.together = defaultdict(Counter)
        for english, german in train + valid:
            words = set(WORD.findall(english.lower()))
            self.word_counts.update(words)
            for noun in set(german_nouns(german)):
                self.noun_counts[noun] += 1
                self.together[noun].update(words)
        self.in_training = Counter()
        for english, _ in train:
            self.in_training.update(WORD.findall(english.lower()))

    def dice(self, word, noun):
        word = word.lower()
        return 2 * self.together[noun][word] / (self.word_counts[word] + self.noun_counts[noun])

    def find(self, english, german):
        words = WORD.findall(english)
        nouns = german_nouns(german)
        found = []
        for noun in nouns:
            word = max(words, key=lambda other: self.dice(other, noun))
            is_mutual = noun == max(nouns, key=lambda other: self.dice(word, other))
            is_unique = words.count(word) == WORD.findall(german).count(noun) == 1
            is_sure = self.dice(word, noun) >= LEAST_DICE and self.together[noun][word] >= LEAST_TOGETHER
            if is_mutual and is_unique and is_sure and word.islower():
                found.append(Noun(word, noun, self.in_training[word]))
        return found


def replace_word(text, word, template):
    return WORD.sub(lambda match: template.format(word) if match[0] == word else match[0], text)


def plain(translate, sources, references, _nouns):
    translate(sources[:50])  # warm up
    scores = {}
    speeds = {False: 0, True: 0}
    for raw in (False, True, True, False):  # taking turns, so that a busy machine slows both
        started = time.perf_counter()
        output = translate(sources, raw=raw)
        speeds[raw] = max(speeds[raw], len(sources) / (time.perf_counter() - started))
        scores[raw] = bleu(output, references)
    report("BLEU, handling on", scores[False], "--raw", scores[True])
    report("Sentences a second", speeds[False], "--raw", speeds[True])


def in_threes(lines):
    return [" ".join(lines[start : start + 3]) for start in range(0, len(lines), 3)]


def paragraphs(translate, sources, references, _nouns):
    single = translate(sources)
    joined = bleu(translate(in_threes(sources)), in_threes(references))
    report("BLEU, lines joined in threes", joined, "plain", bleu(single, references))
    report("", joined, "plain output joined in threes", bleu(in_threes(single), in_threes(references)))
    capitals = translate([source.upper() for source in sources])
    baseline = bleu(single, references, lowercase=True)
    report("BLEU, capitals (lower-cased)", bleu(capitals, references, lowercase=True), "plain", baseline)
    same = sum(upper.casefold() == normal.casefold() for upper, normal in zip(capitals, single, strict=True))
    print(f"Capitals gave the plain translation in capitals: {same} of {len(sources)}")


def placeholders(translate, sources, references, nouns):
    chosen = {}  # a noun for each of some sentences
    for index, found in enumerate(nouns):
        if found and len(chosen) < PLACEHOLDER_SENTENCES:
            chosen[index] = found[index % len(found)]

    def rewritten(template):
        """Return the translations and the references, with the template around each chosen noun."""
        english = [replace_word(sources[index], noun.english, template) for index, noun in chosen.items()]
        german = [replace_word(references[index], noun.german, template) for index, noun in chosen.items()]
        return translate(english), german

    untouched, plain_references = rewritten("{}")
    baseline = bleu(untouched, plain_references)
    output, wanted = rewritten("{{name}}")
    report(f"BLEU, a placeholder in {len(chosen)} sentences", bleu(output, wanted), "untouched", baseline)
    report("  the placeholder counted as one token", bleu(as_word(output), as_word(wanted)), "untouched", baseline)
    print(f"Placeholders present once: {sum(line.count('{name}') == 1 for line in output)} of {len(chosen)}")

    output, _ = rewritten("<b>{}</b>")
    bare = [re.sub("</?b>", "", line) for line in output]
    report("BLEU, a noun in <b> tags (tags removed)", bleu(bare, plain_references), "untouched", baseline)
    hits = []
    for noun, line, bare_line in zip(chosen.values(), output, bare, strict=True):
        if noun.german in WORD.findall(bare_line):
            hits.append(f"<b>{noun.german}</b>" in line)
    print(f"Tags wrap exactly the right noun: {sum(hits)} of the {len(hits)} translations that contain it")


def as_word(lines):
    """Make the placeholder one word. BLEU would count "{name}" as three matching tokens, and score too high."""
    return [line.replace("{name}", "NAME") for line in lines]


def names(translate, sources, _references, nouns):
    """Measure how well the model copies names and numbers, which are generated differently than in training."""
    random = Random(0)

    def name():
        return "".join(random.choice(part) for part in NAME_PARTS)

    tried = {"Names": [], "Numbers": []}  # each a sentence, and the word to be copied
    for source, found in zip(sources, nouns, strict=True):
        if found:
            word = name()
            tried["Names"].append((replace_word(source, found[0].english, f"{{}} named {word}"), word))
        if PERSON.match(source):
            word = name()
            tried["Names"].append((PERSON.sub(word, source), word))
        if COUNT.search(source):
            word = str(random.randint(13, 10 ** random.randint(2, 5)))
            tried["Numbers"].append((COUNT.sub(word, source, count=1), word))
    for kind, cases in tried.items():
        output = translate([source for source, _ in cases], raw=True)
        copied = sum(word in re.findall(r"\w+", line) for (_, word), line in zip(cases, output, strict=True))
        print(f"{kind} copied with --raw: {copied} of {len(cases)} ({copied / len(cases):.1%})")


def rarest_terms(nouns):
    distinct = set().union(*nouns)
    terms = {}
    for noun in sorted(distinct, key=lambda noun: (noun.count_in_training, noun)):
        if len(terms) < GLOSSARY_TERMS:
            terms.setdefault(noun.english, noun.german)
    return terms


def glossary(translate, sources, references, nouns):
    terms = rarest_terms(nouns)
    english = []
    german = []
    wanted = []  # the target terms of each sentence
    for source, reference in zip(sources, references, strict=True):
        targets = [terms[word] for word in WORD.findall(source.lower()) if word in terms]
        if targets:
            english.append(source)
            german.append(reference)
            wanted.append(targets)
    without = translate(english)
    output = translate(english, glossary=terms)
    name = f"BLEU, {len(terms)} terms in {len(english)} sentences"
    report(name, bleu(output, german), "no glossary", bleu(without, german))
    for label, lines in (("with", output), ("without", without)):
        used = []
        for line, targets in zip(lines, wanted, strict=True):
            used += [target in line for target in targets]
        print(f"Terms used {label} the glossary: {sum(used)} of {len(used)}")


def main():
    parts = {part.__name__: part for part in (plain, paragraphs, placeholders, names, glossary)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("multi30k", type=Path, help="the folder with train.en, train.de, val.en and val.de")
    parser.add_argument("--only", default=",".join(parts), help="default: %(default)s")
    parser.add_argument("--engine", default="torch")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    valid = read(arguments.multi30k / "val")
    sources = [source for source, _ in valid]
    references = [reference for _, reference in valid]
    finder = NounFinder(read(arguments.multi30k / "train"), valid)
    nouns = [finder.find(source, reference) for source, reference in valid]
    translator = Translator.load(
        arguments.model, device=arguments.device, engine=arguments.engine, source_lang="en", target_lang="de"
    )
    for name in arguments.only.split(","):
        parts[name](translator.translate, sources, references, nouns)


if __name__ == "__main__":
    main()
