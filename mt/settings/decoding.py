"""What can be asked of a translation. The command, `Translator` and every engine share this one record."""

from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from mt.errors import MtError
from mt.settings.schema import BeamWidth, Count, DecodingSettings, Positive, Seed

SAMPLING_OPTIONS = ("top_k", "top_p", "temperature", "seed")


class DecodingOptions(DecodingSettings):
    """The settings that a model stores, and those that only a caller gives."""

    nbest: BeamWidth = 1
    batch_size: Count | None = None
    """Sentences that are searched at once. None leaves it to the engine."""
    raw: bool = False
    """Give each line to the model as it is."""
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
            raise MtError(f"{_flag(str(problem['loc'][0]))} {problem['input']}: {problem['msg']}.") from None

    def with_defaults(self, defaults: DecodingSettings) -> Self:
        """A copy in which a model's own settings stand for those that were left out."""
        return self.model_copy(update=defaults.model_dump(exclude=self.model_fields_set))

    @property
    def hypotheses(self) -> int:
        """How many translations of each sentence grow side by side."""
        return self.nbest if self.sample else max(self.beam, self.nbest)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        given = self.model_fields_set
        for name in SAMPLING_OPTIONS:
            if name in given and not self.sample:
                raise MtError(f"{_flag(name)} only applies to sampling. Add --sample.")
        if "beam" not in given:
            return self
        if self.sample and self.beam > 1:
            raise MtError("--sample replaces beam search. Leave out --beam; --nbest N draws N samples.")
        if not self.sample and self.nbest > self.beam:
            raise MtError(f"--nbest {self.nbest} needs a beam at least as wide, but --beam is {self.beam}.")
        return self


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
