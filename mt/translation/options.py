"""What a user can ask of a translation, checked before any model is loaded."""

from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from mt.decoding.engine import Sampling, SearchOptions
from mt.errors import MtError
from mt.settings.schema import Count, DecodingSettings, Positive, Section, Weight

Width = Annotated[int, Field(ge=1, le=256)]


class Options(Section):
    """None takes the model's own default."""

    beam: Width | None = None
    nbest: Width = 1
    length_penalty: Weight | None = None
    batch_size: Count | None = None
    raw: bool = False
    sample: bool = False
    top_k: Count | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    temperature: Positive | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            raise MtError(f"{_flag(str(problem['loc'][0]))} {problem['input']}: {problem['msg']}.") from None

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if not self.sample and (given := list(self._sampling())):
            raise MtError(f"{_flag(given[0])} only applies to sampling. Add --sample.")
        if self.sample and (self.beam or 1) > 1:
            raise MtError("--sample replaces beam search. Leave out --beam; --nbest N draws N samples.")
        if not self.sample and self.beam and self.nbest > self.beam:
            raise MtError(f"--nbest {self.nbest} needs a beam at least as wide, but --beam is {self.beam}.")
        return self

    def _sampling(self) -> dict[str, Any]:
        return self.model_dump(include={"top_k", "top_p", "temperature", "seed"}, exclude_none=True)

    def for_search(self, defaults: DecodingSettings) -> SearchOptions:
        return SearchOptions(
            beam=self.beam or max(defaults.beam, self.nbest),
            nbest=self.nbest,
            length_penalty=defaults.length_penalty if self.length_penalty is None else self.length_penalty,
            length_norm=defaults.length_norm,
            batch_size=self.batch_size,
            sampling=Sampling(**self._sampling()) if self.sample else None,
        )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
