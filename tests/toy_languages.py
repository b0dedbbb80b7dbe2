"""Languages of a few words, which translate word for word. A tiny model learns them in seconds."""

from random import Random

from helpers import run_mt
from runs import MICRO

WORDS = {
    "en": "one two three four five six",
    "de": "eins zwei drei vier fünf sechs",
    "fi": "yksi kaksi kolme neljä viisi kuusi",
    "sw": "moja mbili tatu nne tano sita",
}
QUICK = [
    *MICRO, "--device", "cpu", "--set", "training.batch_tokens=256", "--set", "training.dropout=0",
    "--set", "training.rdrop=0", "--set", "training.copying=0", "--set", "training.joining=0",
    "--set", "training.subword_sampling=0", "--set", "training.both_directions=0", "--set", "training.short_text=0",
]  # fmt: skip


def sentences(language, count, seed=0):
    """Return random sentences. With the same seed, those of two languages are translations of each other."""
    random = Random(seed)
    return [" ".join(random.sample(WORDS[language].split(), random.randint(3, 5))) for _ in range(count)]


def write_split(folder, split, languages, count, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for language in languages:
        text = "".join(f"{line}\n" for line in sentences(language, count, seed))
        (folder / f"{split}.{language}").write_text(text, encoding="utf-8")


def is_in(language, text):
    return bool(text) and set(text.split()) <= set(WORDS[language].split())


def mt(*arguments, **options):
    result = run_mt(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result
