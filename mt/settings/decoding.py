"""What can be asked of a translation. The command, `Translator` and every engine share this one record."""

from typing import Annotated, Any, Self

import regex
from pydantic import Field, ValidationError, field_validator, model_validator

from mt.errors import MtError
from mt.settings.schema import BeamWidth, Count, DecodingSettings, Positive, Seed

SAMPLING_OPTIONS = ("top_k", "top_p", "temperature", "seed")
BEAM_OPTIONS = ("beam", "length_penalty")
MBR_SAMPLING = {"top_k": 10, "temperature": 0.7}  # likely samples, and still varied


class DecodingOptions(DecodingSettings):
    """The settings that a model stores, and those that only a caller gives."""

    nbest: BeamWidth = 1
    batch_size: Count | None = None
    """Sentences that are searched at once. None leaves it to the engine."""
    raw: bool = False
    """Give each line to the model as it is."""
    protect: tuple[str, ...] = ()
    """Regular expressions for text that is to be carried over as it is."""
    sample: bool = False
    """Draw `nbest` translations at random, in place of beam search."""
    top_k: Count | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    temperature: Positive = 1.0
    seed: Seed = 1

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """From a user's options, in which None means that one was left out. It needs no model."""
        given = {name: value for name, value in values.items() if value is not None}
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            raise MtError(f"{flag_of(str(problem['loc'][0]))} {problem['input']}: {problem['msg']}.") from None

    def with_defaults(self, defaults: DecodingSettings) -> Self:
        """A copy in which a model's own settings stand for those that were left out.

        An option of another search turns the model's MBR off.
        """
        given = self.model_fields_set
        values = defaults.model_dump(exclude=given)
        if "mbr" not in given and (self.sample or given.intersection(BEAM_OPTIONS)):
            values["mbr"] = False
        return self.model_copy(update=values)

    def for_mbr_samples(self, count: int) -> Self:
        """The options that draw so many of the samples that MBR chooses from."""
        values = {name: value for name, value in MBR_SAMPLING.items() if name not in self.model_fields_set}
        return self.model_copy(update={"mbr": False, "sample": True, "nbest": count, **values})

    @property
    def hypotheses(self) -> int:
        """How many translations of each sentence grow side by side."""
        return self.nbest if self.sample else max(self.beam, self.nbest)

    @property
    def summary(self) -> str:
        given = [name for name in SAMPLING_OPTIONS if name in self.model_fields_set]
        search = "sampling" if self.sample else super().summary
        return ", ".join([search, *(f"{name.replace('_', '-')} {getattr(self, name)}" for name in given)])

    @field_validator("protect", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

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
                raise MtError(f"{flag_of(name)} only applies to sampling. Add --sample or --mbr.")
        if "mbr_samples" in given and not self.mbr:
            raise MtError("--mbr-samples only applies to MBR. Add --mbr.")
        for name in (*BEAM_OPTIONS, "sample"):
            if self.mbr and name in given and getattr(self, name) is not False:
                raise MtError(f"--mbr is a search of its own, and takes no {flag_of(name)}. Give only one of the two.")
        if "beam" not in given:
            return self
        if self.sample and self.beam > 1:
            raise MtError("--sample replaces beam search. Leave out --beam; --nbest N draws N samples.")
        if not self.sample and self.nbest > self.beam:
            raise MtError(f"--nbest {self.nbest} needs a beam at least as wide, but --beam is {self.beam}.")
        return self


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
