"""A small English-German grammar that writes the demo corpus. Run it with `python -m mt.sample.grammar`."""

from pathlib import Path
from random import Random
from typing import NamedTuple

SEED = 1
SIZES = {"test": 200, "valid": 200, "train": 8000}

Pair = tuple[str, str]  # English, German


class Noun(NamedTuple):
    english: str
    german: str
    gender: str  # m, f or n
    weak_ending: str = ""  # what a weak masculine noun adds outside the nominative


class Verb(NamedTuple):
    base: str
    present: str
    past: str
    infinitive: str
    german_present: str
    german_past: str
    case: str = "accusative"  # the case of its object


def _rows(table: str) -> list[list[str]]:
    return [row.split() for row in table.split(",")]


def _nouns(table: str) -> list[Noun]:
    return [Noun(*row) for row in _rows(table)]


def _verbs(table: str) -> list[Verb]:
    return [Verb(*row) for row in _rows(table)]


def _words(table: str) -> list[Pair]:
    return [(english, german) for english, german in _rows(table)]


PEOPLE = _nouns("""man Mann m, woman Frau f, child Kind n, boy Junge m n, girl Mädchen n, farmer Bauer m n,
    king König m, queen Königin f, father Vater m, mother Mutter f""")
ANIMALS = _nouns("""animal Tier n, dog Hund m, cat Katze f, horse Pferd n, cow Kuh f, fox Fuchs m, sheep Schaf n,
    goat Ziege f, bear Bär m en""")
THINGS = _nouns("""ball Ball m, book Buch n, lamp Lampe f, hat Hut m, bottle Flasche f, picture Bild n,
    trophy Pokal m, bag Tasche f, toy Spielzeug n""")
FOODS = _nouns("apple Apfel m, bread Brot n, carrot Karotte f, cake Kuchen m, egg Ei n, potato Kartoffel f")
CONTAINERS = _nouns("suitcase Koffer m, box Kiste f, car Auto n, basket Korb m, drawer Schublade f, parcel Paket n")
CROSSINGS = _nouns("street Straße f, river Fluss m, field Feld n, bridge Brücke f, stream Bach m, moor Moor n")
PLACES = _nouns("garden Garten m, park Park m, house Haus n, kitchen Küche f, village Dorf n, town Stadt f")
BEACH = Noun("beach", "Strand", "m")

LIVING_ADJECTIVES = _words("old alt, young jung, small klein, big groß, tired müde, happy glücklich, hungry hungrig")
THING_ADJECTIVES = _words("old alt, new neu, small klein, big groß, red rot, green grün, heavy schwer")
ADVERBS = {"present": _words("today heute, now jetzt, sometimes manchmal"), "past": _words("yesterday gestern")}
OPENINGS = [("I know", "ich weiß"), ("we think", "wir denken"), ("she says", "sie sagt"), ("he hopes", "er hofft")]

STAYING = _verbs("""sleep sleeps slept schlafen schläft schlief, play plays played spielen spielt spielte,
    run runs ran laufen läuft lief, wait waits waited warten wartet wartete""")
MEETING = _verbs("""see sees saw sehen sieht sah, hear hears heard hören hört hörte,
    love loves loved lieben liebt liebte, help helps helped helfen hilft half dative,
    follow follows followed folgen folgt folgte dative""")
HANDLING = _verbs("""see sees saw sehen sieht sah, find finds found finden findet fand,
    buy buys bought kaufen kauft kaufte, carry carries carried tragen trägt trug""")
GIVING = _verbs("""give gives gave geben gibt gab, show shows showed zeigen zeigt zeigte,
    bring brings brought bringen bringt brachte""")

# Each table is by case, then masculine, feminine, neuter.
ARTICLES = {"nominative": "der die das", "accusative": "den die das", "dative": "dem der dem"}
EIN_ENDINGS = {"nominative": "- e -", "accusative": "en e -", "dative": "em er em"}
ENDINGS_AFTER_DER = {"nominative": "e e e", "accusative": "en e e", "dative": "en en en"}
ENDINGS_AFTER_EIN = {"nominative": "er e es", "accusative": "en e es", "dative": "en en en"}
PRONOUNS = {"m": "er", "f": "sie", "n": "es"}


class Riddle(NamedTuple):
    """The pattern 'The A did not VERB the B because it was too C', where only C tells whether "it" is A or B."""

    english: str
    german: str
    subjects: list[Noun]
    objects: list[Noun]
    of_subject: list[Pair]
    of_object: list[Pair]


WEARY = _words("tired müde, weak schwach")
CROSS = Riddle(
    "cross", "überquerte {} nicht", ANIMALS, CROSSINGS,
    WEARY + _words("scared ängstlich, lazy faul"), _words("wide breit, wet nass, icy eisig, muddy schlammig"),
)  # fmt: skip
EAT = Riddle("eat", "fraß {} nicht", ANIMALS, FOODS, WEARY, _words("hard hart, salty salzig, dry trocken"))
FIT = Riddle("fit into", "passte nicht in {}", THINGS, CONTAINERS, _words("big groß"), _words("small klein, full voll"))


def noun_phrase(noun: Noun, case: str, determiner: str = "the", adjective: Pair | None = None) -> Pair:
    """Return a noun phrase in both languages. The determiner is `the`, `a` or `my`."""

    def form(table: dict[str, str]) -> str:
        return table[case].split()["mfn".index(noun.gender)].strip("-")

    english, german = noun.english, noun.german + ("" if case == "nominative" else noun.weak_ending)
    if adjective:
        ending = form(ENDINGS_AFTER_DER if determiner == "the" else ENDINGS_AFTER_EIN)
        english, german = f"{adjective[0]} {english}", f"{adjective[1].removesuffix('e')}{ending} {german}"
    article = form(ARTICLES) if determiner == "the" else {"a": "ein", "my": "mein"}[determiner] + form(EIN_ENDINGS)
    if determiner == "a" and english[0] in "aeiou":
        determiner = "an"
    return f"{determiner} {english}", f"{article} {german}"


def place_phrase(place: Noun) -> Pair:
    english, german = noun_phrase(place, "dative")
    if place == BEACH:
        return f"on {english}", f"an {german}".replace("an dem", "am")
    return f"in {english}", f"in {german}".replace("in dem", "im")


def sentence(english: str, german: str, mark: str = ".") -> Pair:
    return english[0].upper() + english[1:] + mark, german[0].upper() + german[1:] + mark


def riddle_sentence(riddle: Riddle, subject: Noun, thing: Noun, adjective: Pair, determiner: str = "the") -> Pair:
    who, what = noun_phrase(subject, "nominative", determiner), noun_phrase(thing, "accusative")
    meant = subject if adjective in riddle.of_subject else thing
    predicate = riddle.german.format(what[1])
    return sentence(
        f"{who[0]} did not {riddle.english} {what[0]} because it was too {adjective[0]}",
        f"{who[1]} {predicate}, weil {PRONOUNS[meant.gender]} zu {adjective[1]} war",
    )


def random_riddle(random: Random) -> Pair:
    riddle = random.choice([CROSS, CROSS, EAT, FIT])
    adjective = random.choice(random.choice([riddle.of_subject, riddle.of_object]))
    subject, thing = random.choice(riddle.subjects), random.choice(riddle.objects)
    return riddle_sentence(riddle, subject, thing, adjective, random.choice(["the", "a", "my"]))


def random_phrase(random: Random, nouns: list[Noun], case: str, determiners: str = "the the a my") -> Pair:
    noun = random.choice(nouns)
    adjectives = LIVING_ADJECTIVES if noun in PEOPLE + ANIMALS else THING_ADJECTIVES
    adjective = random.choice(adjectives) if random.random() < 0.4 else None
    return noun_phrase(noun, case, random.choice(determiners.split()), adjective)


def random_clause(random: Random) -> tuple[Pair, Verb, Pair]:
    """Return a subject, a verb, and the rest of the clause."""
    verbs = random.choice([STAYING, MEETING, MEETING, HANDLING, HANDLING, GIVING])
    verb = random.choice(verbs)
    subject = random_phrase(random, PEOPLE + ANIMALS if verbs in (STAYING, MEETING) else PEOPLE, "nominative")
    if verbs is STAYING:
        return subject, verb, place_phrase(random.choice([*PLACES, BEACH]))
    if verbs is MEETING:
        return subject, verb, random_phrase(random, PEOPLE + ANIMALS, verb.case)
    if verbs is HANDLING:
        return subject, verb, random_phrase(random, THINGS + CONTAINERS, verb.case)
    receiver = random_phrase(random, PEOPLE + ANIMALS, "dative", "the my")
    gift = random_phrase(random, THINGS + FOODS, verb.case, "a the")
    return subject, verb, (f"{receiver[0]} {gift[0]}", f"{receiver[1]} {gift[1]}")


def random_sentence(random: Random) -> Pair:
    (subject, subjekt), verb, (rest, ende) = random_clause(random)
    tense = random.choice(["present", "past"])
    does, tut = (verb.present, verb.german_present) if tense == "present" else (verb.past, verb.german_past)
    match random.choice(["plain", "plain", "adverb", "that", "modal", "question"]):
        case "adverb":  # the German verb stays second, so the subject moves behind it
            when, wann = random.choice(ADVERBS[tense])
            return sentence(f"{when} {subject} {does} {rest}", f"{wann} {tut} {subjekt} {ende}")
        case "that":  # the German verb goes last
            opening, anfang = random.choice(OPENINGS)
            return sentence(f"{opening} that {subject} {does} {rest}", f"{anfang}, dass {subjekt} {ende} {tut}")
        case "modal":
            must, muss = random.choice([("can", "kann"), ("must", "muss"), ("wants to", "will")])
            return sentence(f"{subject} {must} {verb.base} {rest}", f"{subjekt} {muss} {ende} {verb.infinitive}")
        case "question":
            do = "does" if tense == "present" else "did"
            return sentence(f"{do} {subject} {verb.base} {rest}", f"{tut} {subjekt} {ende}", "?")
        case _:
            return sentence(f"{subject} {does} {rest}", f"{subjekt} {tut} {ende}")


def corpus() -> dict[str, list[Pair]]:
    """Return each split's pairs. No English sentence appears twice."""
    random = Random(SEED)
    # The two best-known riddles open the test set, so a model that solves them has not just remembered them.
    pairs = dict(riddle_sentence(CROSS, ANIMALS[0], CROSSINGS[0], why) for why in (WEARY[0], CROSS.of_object[0]))
    while len(pairs) < sum(SIZES.values()):
        english, german = random_riddle(random) if random.random() < 0.5 else random_sentence(random)
        pairs[english] = german
    tired, wide, *rest = pairs.items()
    random.shuffle(rest)  # the riddles run out early, and would crowd the first split
    stream = iter([tired, wide, *rest])
    return {split: [next(stream) for _ in range(size)] for split, size in SIZES.items()}


def write_corpus(folder: Path) -> None:
    for split, pairs in corpus().items():
        for side, language in enumerate(("en", "de")):
            (folder / f"{split}.{language}").write_bytes("".join(f"{pair[side]}\n" for pair in pairs).encode())


if __name__ == "__main__":
    write_corpus(Path(__file__).parent)
