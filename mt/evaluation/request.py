"""What an evaluation is asked to do, and the reasons to refuse it before any work is done."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mt.errors import MtError
from mt.evaluation.scores import Scorer
from mt.evaluation.systems import System
from mt.evaluation.test_sets import TestSet
from mt.files.writing import check_output

MOST_TER_WORDS = 500  # in a line; TER's search then takes seconds, and soon after, minutes
# What a model folder is made of. Translations and reports that a user keeps there have other endings.
MODEL_SUFFIXES = {".json", ".jsonl", ".safetensors", ".bin", ".model", ".spm", ".yaml", ".md"}


@dataclass(frozen=True)
class EvaluationRequest:
    """The arguments of `mt.evaluate` that must agree with one another."""

    models: list[str]
    hyp_files: list[str]
    test: str | None
    ref_files: list[Path]
    beam: int | None
    raw: bool
    engine: str
    output: Path | None
    report: Path | None

    def check(self) -> None:
        if not self.models and not self.hyp_files:
            raise MtError("There is nothing to score. Give a MODEL with --test DATA, or --hyp FILE with --ref FILE.")
        if self.models and self.test is None:
            raise MtError(
                f"{self.models[0]} is taken for a model, which needs --test DATA. Put --hyp before each file."
            )
        if self.test is None and not self.ref_files:
            raise MtError("There is nothing to score against. Give --ref FILE, or --test DATA.")
        if not self.models:
            self._refuse_model_options()
        if self.output is not None and len(self.models) > 1:
            raise MtError("-o holds the translations of one model. Evaluate each alone, then compare them with --hyp.")

    def check_outputs(self, test_set: TestSet) -> None:
        """Each output can be written, and replaces neither an input nor the other output."""
        inputs = [*test_set.files, *map(Path, self.hyp_files)]
        for model in self.models:
            inputs += [file for file in Path(model).glob("*") if file.suffix in MODEL_SUFFIXES]
        for path in (self.output, self.report):
            if path is not None:
                check_output(path, inputs)
        if self.output and self.report and self.output.resolve() == self.report.resolve():
            raise MtError(f"-o and --report both name {self.report}. Give each its own file.")

    def _refuse_model_options(self) -> None:
        is_given = {
            "--beam": self.beam is not None,
            "--raw": self.raw,
            "--engine": self.engine != "torch",
            "-o": self.output is not None,
        }
        for option, given in is_given.items():
            if given:
                raise MtError(f"{option} applies to a MODEL, and --hyp files are already translated. Leave it out.")


def check_lengths_for_ter(systems: Sequence[System], test_set: TestSet, scorer: Scorer) -> None:
    for system in systems:
        _check_lines_for_ter(system.name, system.translations, scorer)
    for references in test_set.references:
        _check_lines_for_ter("the references", references, scorer)


def _check_lines_for_ter(name: str, lines: Sequence[str], scorer: Scorer) -> None:
    for number, line in enumerate(lines, 1):
        words = len(scorer.ter.tokenizer(line).split())
        if words > MOST_TER_WORDS:
            raise MtError(
                f"Sentence {number} of {name} has {words} words, and TER takes at most {MOST_TER_WORDS}. "
                "Split it into sentences, or leave out --ter."
            )
