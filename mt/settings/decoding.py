"""The options of a translation. The commands, `Translator`, `evaluate` and every engine share this one record.

To add an option, give it a field here, and a line in `DecodingFlags` in `mt/cli/common.py`. Everything in between
passes the options on by name.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Self

import regex
from pydantic import Field, ValidationError, field_validator, model_validator

from mt.errors import MtError
from mt.settings.schema import ONE_OR_SEVERAL, BeamWidth, Count, DecodingSettings, Positive, Seed

SAMPLING_OPTIONS = ("top_k", "top_p", "temperature", "seed")
BEAM_OPTIONS = ("beam", "length_penalty")
MBR_SAMPLING = {"top_k": 20, "temperature": 0.9}  # these give samples that are likely and still varied


class DecodingOptions(DecodingSettings):
    """The decoding settings that a model stores, and the options that only a caller gives."""

    nbest: BeamWidth = 1
    """The number of translations to return for each text."""
    batch_size: Count | None = None
    """The number of sentences to translate at once. With None, the engine chooses it."""
    raw: bool = False
    """Give each line to the model as it is, with no text handling."""
    protect: Annotated[tuple[str, ...], ONE_OR_SEVERAL] = ()
    """Regular expressions for text that is copied to the translation unchanged."""
    sample: bool = False
    """Sample `nbest` translations at random, instead of using beam search."""
    top_k: Count | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    temperature: Positive = 1.0
    seed: Seed = 1

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build the record from a user's options, or raise MtError. An option whose value is None was not given."""
        check_option_names(values)
        given = {name: value for name, value in values.items() if value is not None}
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            option = command_line_name(str(problem["loc"][0]))
            raise MtError(f"{option} {problem['input']}: {problem['msg']}.") from None

    def with_defaults(self, defaults: DecodingSettings) -> Self:
        """Return a copy that has a model's own settings for the options that were not given.

        If the user gave an option for beam search or sampling, the model's MBR is turned off.
        """
        given = self.model_fields_set
        values = defaults.model_dump(exclude=given)
        if "mbr" not in given and (self.sample or given.intersection(BEAM_OPTIONS)):
            values["mbr"] = False
        return self.model_copy(update=values)

    def for_mbr_samples(self, count: int) -> Self:
        """Return the options that produce `count` samples for MBR to choose from."""
        values = {name: value for name, value in MBR_SAMPLING.items() if name not in self.model_fields_set}
        return self.model_copy(update={"mbr": False, "sample": True, "nbest": count, **values})

    @property
    def hypotheses(self) -> int:
        """The number of hypotheses that the search keeps for each sentence."""
        return self.nbest if self.sample else max(self.beam, self.nbest)

    @property
    def summary(self) -> str:
        given = [name for name in SAMPLING_OPTIONS if name in self.model_fields_set]
        search = "sampling" if self.sample else super().summary
        return ", ".join([search, *(f"{name.replace('_', '-')} {getattr(self, name)}" for name in given)])

    @field_validator("protect")
    @classmethod
    def _are_patterns(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                regex.compile(pattern)
            except (regex.error, OverflowError, RecursionError) as error:
                raise MtError(f"--protect {pattern!r} is not a regular expression: {error}.") from None
        return patterns

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        given = self.model_fields_set
        if self.raw and self.protect:
            raise MtError("--raw turns off all text handling, --protect included. Give only one of the two.")
        for name in SAMPLING_OPTIONS:
            if name in given and not (self.sample or self.mbr):
                raise MtError(f"{command_line_name(name)} only applies to sampling. Add --sample or --mbr.")
        if "mbr_samples" in given and not self.mbr:
            raise MtError("--mbr-samples only applies to MBR. Add --mbr.")
        for name in (*BEAM_OPTIONS, "sample"):
            if self.mbr and name in given and getattr(self, name) is not False:
                option = command_line_name(name)
                raise MtError(f"--mbr is a separate kind of search, and takes no {option}. Give only one of the two.")
        if "beam" not in given:
            return self
        if self.sample and self.beam > 1:
            raise MtError("--sample replaces beam search. Leave out --beam. For N samples, give --nbest N.")
        if not self.sample and self.nbest > self.beam:
            raise MtError(f"--nbest {self.nbest} needs a beam at least as wide, but --beam is {self.beam}.")
        return self


def check_option_names(names: Iterable[str]) -> None:
    """Refuse a misspelt keyword argument from a Python program."""
    known = DecodingOptions.model_fields
    for name in names:
        if name not in known:
            raise MtError(f"There is no option '{name}'. The decoding options are: {', '.join(known)}.")


def command_line_name(name: str) -> str:
    return "--" + name.replace("_", "-")
