"""The arguments of an evaluation, and the checks that refuse wrong arguments before any work is done."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mt.corpus.reader import local_files
from mt.errors import MtError
from mt.evaluation.scores import Scorer
from mt.evaluation.systems import System
from mt.evaluation.test_sets import TestSet
from mt.files.outputs import check_outputs
from mt.settings.decoding import check_option_names, command_line_name
from mt.settings.schema import DataSettings
from mt.storage.locating import model_files
from mt.text.direction import Direction
from mt.translation.translator import Options, Terms, Translator

MOST_TER_WORDS = 500  # in one line. TER takes seconds for a line of this length, and minutes for a longer line.
MOST_WORD_ORDER = 4  # the longest n-grams that BLEU counts


@dataclass(frozen=True)
class EvaluationRequest:
    """The arguments of `mt.evaluate` that must agree with one another."""

    models: list[str]
    hyp_files: list[str]
    tests: list[str]
    ref_files: list[Path]
    options: Options
    glossary: Terms | None
    memories: list[str]
    chrf_word_order: int
    engine: str
    quantize: str
    output: Path | None
    report: Path | None

    def check(self) -> None:
        check_option_names(self.options)
        if not self.models and not self.hyp_files:
            raise MtError("There is nothing to score. Give a MODEL with --test DATA, or --hyp FILE with --ref FILE.")
        if self.models and not self.tests:
            raise MtError(
                f"{self.models[0]} is read as a model, which needs --test DATA. "
                "Put --hyp before each file of translations."
            )
        if not self.tests and not self.ref_files:
            raise MtError("There is nothing to score against. Give --ref FILE, or --test DATA.")
        model_options = [
            *map(command_line_name, self.options),
            "--glossary",
            "--memory",
            "--engine",
            "--quantize",
            "-o",
        ]
        if not self.models and (option := self._first_given(*model_options)):
            raise MtError(f"{option} applies to a MODEL, and --hyp files are already translated. Leave it out.")
        if self.output is not None and len(self.models) > 1:
            raise MtError("-o saves the translations of one model. Evaluate each alone, then compare them with --hyp.")
        if not 0 <= self.chrf_word_order <= MOST_WORD_ORDER:
            raise MtError(f"--chrf-word-order takes 0 to {MOST_WORD_ORDER}. For chrF++, give 2.")
        Translator.check_options(self.options)

    def check_several_directions(self, directions: Sequence[Direction]) -> None:
        if option := self._first_given("--hyp", "--ref", "--glossary", "--memory", "-o", "--report"):
            raise MtError(
                f"{option} is for one direction, and the test data has {', '.join(map(str, directions))}. "
                "Choose one with -s and -t."
            )

    def check_several_sets(self, test_sets: Sequence[TestSet]) -> None:
        """Refuse a file that has a line for each sentence, unless all the test sets have the same sentences."""
        first = test_sets[0]
        other = next((each for each in test_sets if each.sources != first.sources), None)
        option = self._first_given("--hyp", "--ref", "-o")
        if option and other is not None:
            raise MtError(
                f"{option} has a line for each sentence of one test set, and {first.name} and {other.name} have "
                "different sentences. Run mt evaluate once for each --test."
            )

    def check_outputs(self, test_set: TestSet) -> None:
        """Check that each output can be written, and replaces neither an input nor the other output."""
        settings = DataSettings().for_direction(test_set.direction)
        inputs = [*test_set.files, *map(Path, self.hyp_files)]
        if isinstance(self.glossary, str | Path):
            inputs += local_files(str(self.glossary), settings)
        for memory in self.memories:
            inputs += local_files(memory, settings)
        for model in self.models:
            inputs += model_files(model)
        check_outputs([self.output, self.report], inputs)

    def _first_given(self, *options: str) -> str | None:
        """Return the first of these command-line options that the user gave."""
        given = {
            "--hyp": self.hyp_files,
            "--ref": self.ref_files,
            "--glossary": self.glossary is not None,
            "--memory": self.memories,
            "--engine": self.engine != "torch",
            "--quantize": self.quantize != "none",
            "-o": self.output,
            "--report": self.report,
        }
        for name, value in self.options.items():
            given[command_line_name(name)] = value is not None and value is not False  # 0 counts as given.
        return next((option for option in options if given[option]), None)


def check_lengths_for_ter(systems: Sequence[System], test_set: TestSet, scorer: Scorer) -> None:
    texts = [(system.name, system.translations) for system in systems]
    texts += [("the references", lines) for lines in test_set.references]
    for name, lines in texts:
        for number, line in enumerate(lines, 1):
            words = len(scorer.ter.tokenizer(line).split())
            if words > MOST_TER_WORDS:
                raise MtError(
                    f"Sentence {number} of {name} has {words} words, and TER takes at most {MOST_TER_WORDS}. "
                    "Split it into sentences, or leave out --ter."
                )
