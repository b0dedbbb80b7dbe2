"""What the routes take and give. The OpenAPI description is made from these."""

from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema, model_validator
from starlette.datastructures import UploadFile

from mt.server import limits
from mt.server.refusals import bad_request, too_large

AUTO = "auto"
LONGEST_CODE = 40

Code = Annotated[str, Field(min_length=1, max_length=LONGEST_CODE)]
Text = Annotated[str, WithJsonSchema({"type": "string", "maxLength": limits.CHARACTERS})]


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, arbitrary_types_allowed=True)


class Query(Schema):
    """What a client sends. A field that is not known is ignored."""

    api_key: str = Field(default="", validation_alias=AliasChoices("api_key", "tokenCode"))
    """If the server needs one. The header `Authorization: Bearer KEY` does as well."""

    @classmethod
    def checked(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "missing":
            raise bad_request(f"The request lacks '{name}'.")
        if name == "file":
            raise bad_request("'file' must be a file with a name, in a multipart form.")
        raise bad_request(f"'{name}' is not valid: {problem['msg']}.")

    @property
    def texts(self) -> list[str]:
        return []

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        characters = sum(map(len, self.texts))
        if characters > limits.CHARACTERS:
            raise too_large(
                f"The text has {characters:,} characters, and the limit is {limits.CHARACTERS:,}. "
                "Send it in parts, or as a document."
            )
        if len(self.texts) > limits.TEXTS:
            raise too_large(f"'q' has {len(self.texts):,} texts, and the limit is {limits.TEXTS}. Send them in parts.")
        return self


class DirectedQuery(Query):
    source: Code
    """A code from /languages, or `auto`."""
    target: Code


class DetectQuery(Query):
    q: Text | list[Text]
    """One text, or in JSON a list of them. A list is taken to be in one language."""

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class TranslateQuery(DirectedQuery, DetectQuery):
    format: Literal["text", "html", ""] = "text"
    alternatives: int = Field(default=0, ge=0, le=limits.ALTERNATIVES)
    """How many other translations to give, at most. HTML gets none."""


class FileQuery(DirectedQuery):
    file: Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]
    """Its name tells its format."""
    encoding: str | None = None
    """As `--encoding` of `mt translate`."""
    columns: str | None = None
    """As `--columns` of `mt translate`."""


class PageQuery(DirectedQuery):
    q: Text

    @property
    def texts(self) -> list[str]:
        return [self.q]


class SuggestQuery(PageQuery):
    s: Text
    """The corrected translation of `q`."""

    @property
    def texts(self) -> list[str]:
        return [self.q, self.s]


class OpusCatQuery(Query):
    input: Text
    srcLangCode: Code
    trgLangCode: Code

    @property
    def texts(self) -> list[str]:
        return [self.input]


class Error(Schema):
    error: str


class Health(Schema):
    status: Literal["ok"]


class Language(Schema):
    code: str
    name: str
    targets: list[str]


class Detected(Schema):
    confidence: float
    """From 0 to 100."""
    language: str


class Translated(Schema):
    translatedText: str | list[str]
    detectedLanguage: Detected | list[Detected] | None = None
    """Only for the source `auto`."""
    alternatives: list[str] | list[list[str]] | None = None
    """Only when they were asked for."""


class TranslatedFile(Schema):
    translatedFileUrl: str


class Suggested(Schema):
    success: bool


class OpusCatTranslation(Schema):
    translation: str
