"""Measure what text handling costs and gains, on Multi30k's English-German validation set.

python -m benchmarks.text_handling MODEL MULTI30K_FOLDER [--only plain,placeholders,...]
"""

import argparse
import re
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import sacrebleu

from mt import Translator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings

WORD = re.compile(r"\w+(?:['-]\w+)*")


def bleu(hypotheses, references, lowercase=False):
    return sacrebleu.corpus_bleu(hypotheses, [references], lowercase=lowercase).score


def report(name, value, compared_to, baseline):
    print(f"{name:<44}{value:8.2f}   {compared_to}: {baseline:.2f} ({value - baseline:+.2f})", flush=True)


def read(prefix):
    pairs = read_pairs(str(prefix), DataSettings(source_lang="en", target_lang="de"))
    return [(pair.source, pair.target) for pair in pairs]


def find_nouns(train, valid):
    """For each validation pair, its nouns as (English, German, count in training).

    A German noun is a capitalised word inside the sentence. Its English word is the one that it occurs with most
    exclusively (Dice's coefficient), provided that this holds in both directions. No model is involved.
    """
    counts, together = (Counter(), Counter()), defaultdict(Counter)
    for english, german in train + valid:
        words, nouns = set(WORD.findall(english.lower())), set(filter(str.istitle, WORD.findall(german)[1:]))
        counts[0].update(words)
        counts[1].update(nouns)
        for noun in nouns:
            together[noun].update(words)
    in_training = Counter(word for english, _ in train for word in WORD.findall(english.lower()))

    def dice(word, noun):
        return 2 * together[noun][word] / (counts[0][word] + counts[1][noun])

    found = []
    for english, german in valid:
        words, others = WORD.findall(english), WORD.findall(german)
        nouns = list(filter(str.istitle, others[1:]))
        found.append([])
        for noun in nouns:
            word = max(words, key=lambda word, noun=noun: dice(word.lower(), noun))
            mutual = noun == max(nouns, key=partial(dice, word.lower()))
            once = words.count(word) == others.count(noun) == 1
            if mutual and once and word.islower() and dice(word, noun) >= 0.5 and together[noun][word] >= 2:
                found[-1].append((word, noun, in_training[word]))
    return found


def replace_word(text, word, replacement):
    return WORD.sub(lambda match: replacement if match[0] == word else match[0], text)


def plain(translate, sources, references, _nouns):
    translate(sources[:50])  # warm up
    scores, seconds = {}, {False: [], True: []}
    for raw in (False, True, True, False):
        started = time.perf_counter()
        output = translate(sources, raw=raw)
        seconds[raw].append(time.perf_counter() - started)
        scores[raw] = bleu(output, references)
    report("BLEU, handling on", scores[False], "--raw", scores[True])
    report("Sentences a second", len(sources) / min(seconds[False]), "--raw", len(sources) / min(seconds[True]))


def paragraphs(translate, sources, references, _nouns):
    def in_threes(lines):
        return [" ".join(lines[at : at + 3]) for at in range(0, len(lines), 3)]

    single = translate(sources)
    joined = bleu(translate(in_threes(sources)), in_threes(references))
    report("BLEU, lines joined in threes", joined, "plain", bleu(single, references))
    report("", joined, "plain output joined in threes", bleu(in_threes(single), in_threes(references)))
    shouted = translate([source.upper() for source in sources])
    report("BLEU, capitals (lower-cased)", bleu(shouted, references, True), "plain", bleu(single, references, True))
    same = sum(loud.casefold() == normal.casefold() for loud, normal in zip(shouted, single, strict=True))
    print(f"Capitals gave the plain translation in capitals: {same} of {len(sources)}")


def placeholders(translate, sources, references, nouns):
    chosen = [(number, *found[number % len(found)][:2]) for number, found in enumerate(nouns) if found][:200]

    def rewritten(template):
        english = [replace_word(sources[at], word, template.format(word)) for at, word, _ in chosen]
        german = [replace_word(references[at], noun, template.format(noun)) for at, _, noun in chosen]
        return translate(english), german

    untouched, plain_references = rewritten("{}")
    baseline = bleu(untouched, plain_references)
    output, wanted = rewritten("{{name}}")
    report(f"BLEU, a placeholder in {len(chosen)} sentences", bleu(output, wanted), "untouched", baseline)
    # BLEU counts "{name}" as three matching tokens, which flatters it.
    as_word = [[line.replace("{name}", "NAME") for line in lines] for lines in (output, wanted)]
    report("  the placeholder counted as one token", bleu(*as_word), "untouched", baseline)
    print(f"Placeholders present once: {sum(line.count('{name}') == 1 for line in output)} of {len(chosen)}")
    output, _ = rewritten("<b>{}</b>")
    bare = [re.sub("</?b>", "", line) for line in output]
    report("BLEU, a noun in <b> tags (tags removed)", bleu(bare, plain_references), "untouched", baseline)
    hits = [f"<b>{noun}</b>" in output[at] for at, (*_, noun) in enumerate(chosen) if noun in WORD.findall(bare[at])]
    print(f"Tags wrap exactly the right noun: {sum(hits)} of the {len(hits)} translations that hold it")


def glossary(translate, sources, references, nouns):
    terms = {}
    for _, word, noun in sorted({(count, word, noun) for found in nouns for word, noun, count in found}):
        if len(terms) < 100:
            terms.setdefault(word, noun)
    held = [[word for word in WORD.findall(source.lower()) if word in terms] for source in sources]
    chosen = [number for number, words in enumerate(held) if words]
    english, german = [sources[at] for at in chosen], [references[at] for at in chosen]
    without, output = translate(english), translate(english, glossary=terms)
    name = f"BLEU, {len(terms)} terms in {len(chosen)} sentences"
    report(name, bleu(output, german), "no glossary", bleu(without, german))
    for label, lines in (("with", output), ("without", without)):
        used = [terms[word] in line for at, line in zip(chosen, lines, strict=True) for word in held[at]]
        print(f"Terms used {label} the glossary: {sum(used)} of {len(used)}")


def main():
    parts = {part.__name__: part for part in (plain, paragraphs, placeholders, glossary)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("multi30k", type=Path, help="the folder with train.en, train.de, val.en and val.de")
    parser.add_argument("--only", default=",".join(parts), help="default: %(default)s")
    parser.add_argument("--engine", default="torch")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    valid = read(arguments.multi30k / "val")
    nouns = find_nouns(read(arguments.multi30k / "train"), valid)
    translator = Translator.load(arguments.model, device=arguments.device, engine=arguments.engine)
    for name in arguments.only.split(","):
        parts[name](translator.translate, [pair[0] for pair in valid], [pair[1] for pair in valid], nouns)


if __name__ == "__main__":
    main()
