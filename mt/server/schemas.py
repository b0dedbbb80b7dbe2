"""The parameters and the responses of the routes. The OpenAPI description is made from these classes."""

from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema, model_validator
from starlette.datastructures import UploadFile

from mt.errors import TooLargeError
from mt.server import limits
from mt.server.errors import bad_request

AUTO = "auto"
LONGEST_CODE = 40

Code = Annotated[str, Field(min_length=1, max_length=LONGEST_CODE)]
Text = Annotated[str, WithJsonSchema({"type": "string", "maxLength": limits.CHARACTERS})]


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, arbitrary_types_allowed=True)


class Query(Schema):
    """What a client sends. Unknown fields are ignored."""

    api_key: str = Field(default="", validation_alias=AliasChoices("api_key", "tokenCode"))
    """The API key, if the server needs one. It can also be sent in the header `Authorization: Bearer KEY`."""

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
            raise TooLargeError(
                f"The text has {characters:,} characters, and the limit is {limits.CHARACTERS:,}. "
                "Send it in parts, or as a document."
            )
        if len(self.texts) > limits.TEXTS:
            raise TooLargeError(
                f"'q' has {len(self.texts):,} texts, and the limit is {limits.TEXTS}. Send them in parts."
            )
        return self


class DirectedQuery(Query):
    source: Code
    """The language to translate from: a code from /languages, or `auto` to detect it."""
    target: Code
    """The language to translate into."""


class DetectQuery(Query):
    q: Text | list[Text]
    """One text, or in JSON a list of texts. All the texts of a list must be in the same language."""

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class TranslateQuery(DirectedQuery, DetectQuery):
    format: Literal["text", "html", ""] = "text"
    alternatives: int = Field(default=0, ge=0, le=limits.ALTERNATIVES)
    """The largest number of alternative translations to return. HTML gets no alternatives."""


class FileQuery(DirectedQuery):
    file: Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]
    """The document to translate. Its format is chosen by its name."""
    encoding: str | None = None
    """The encoding of a file that is not Unicode, such as cp1252. By default it is detected."""
    columns: str | None = None
    """The source and target columns of a table, by name or by number, such as `1,3`."""


class TextQuery(DirectedQuery):
    q: Text

    @property
    def texts(self) -> list[str]:
        return [self.q]


class SuggestQuery(TextQuery):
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


class Named(Schema):
    code: str
    name: str


class Language(Named):
    targets: list[str]


class FrontendSettings(Schema):
    charLimit: int
    frontendTimeout: int
    """How many milliseconds a client should wait after typing, before it asks for a translation."""
    apiKeys: bool
    keyRequired: bool
    suggestions: bool
    filesTranslation: bool
    supportedFilesFormat: list[str]
    language: dict[str, Named]
    """The `source` and the `target` to begin with."""


class Detected(Schema):
    confidence: float
    """How sure the detection is, from 0 to 100."""
    language: str


class Translated(Schema):
    translatedText: str | list[str]
    detectedLanguage: Detected | list[Detected] | None = None
    """The language that was detected, if the source was `auto`."""
    alternatives: list[str] | list[list[str]] | None = None
    """Other translations, if the request asked for them."""


class TranslatedFile(Schema):
    translatedFileUrl: str
    warnings: list[str] | None = None
    """What `mt translate` would warn of, if anything."""


class Suggested(Schema):
    success: bool


class OpusCatTranslation(Schema):
    translation: str
