"""The directions that are served, each with its model, glossary and memory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mt import console
from mt.corpus.survey import directions_in
from mt.documents.service import Service
from mt.errors import MtError
from mt.formats.notices import listed
from mt.settings.schema import DataSettings
from mt.text.direction import Direction, codes_of
from mt.text.languages import closest_label, language_tag, usual_code
from mt.translation.translator import Translator

LIBRETRANSLATE_CODES = {"pb": "pt-BR", "zt": "zh-Hant"}  # Subtitle Edit sends these.


class GlossaryAndMemory(NamedTuple):
    glossary: str | None = None
    memories: Sequence[str] = ()
    encoding: str | None = None
    columns: str | None = None


class NotServedError(MtError):
    """No model has the direction that was asked for."""


class Catalogue:
    """The service for each direction. If two models have the same direction, the first of them serves it.

    A language is listed under the code that clients know, which may differ from its models' own codes.
    """

    def __init__(self, translators: dict[str, Translator], files: GlossaryAndMemory) -> None:
        """Build the services. The keys of `translators` are the models' names, which messages use."""
        directions = {name: _directions_of(name, translator) for name, translator in translators.items()}
        self._code_of_tag = _listed_codes(codes_of([each for own in directions.values() for each in own]))
        self._tag_of_code = {code: tag for tag, code in self._code_of_tag.items()}
        self.services: dict[Direction, Service] = {}
        for name, translator in translators.items():
            self._add(name, [Service(translator, direction) for direction in directions[name]])
        self._load(files)
        self._targets: dict[str, list[str]] = {}
        for direction in self.services:
            self._targets.setdefault(direction.source, []).append(direction.target)
        self.sources = list(self._targets)
        self.languages = list(dict.fromkeys(self.sources + [direction.target for direction in self.services]))

    @property
    def tags(self) -> list[str]:
        """The languages as the standard tags of the models' own codes."""
        return list(self._code_of_tag)

    def direction_of(self, service: Service) -> Direction:
        """Return a service's direction in the codes that clients know."""
        source, target = service.direction.source, service.direction.target
        return Direction(self._code_of_tag[tag_of(source)], self._code_of_tag[tag_of(target)])

    def targets_of(self, source: str) -> list[str]:
        return self._targets.get(source, [])

    def sources_for(self, target: str) -> list[str]:
        """List the languages that can be translated into `target`, and refuse a target that has none."""
        sources = [source for source in self.sources if self._closest(target, self.targets_of(source))]
        if not sources:
            raise self._not_served(f"into {target!r}")
        return sources

    def find(self, source: str, target: str) -> Service:
        """Find the service for a request. Case is ignored, and a regional code such as `en-US` is served by `en`."""
        sources = self.sources
        while code := self._closest(source, sources):
            if into := self._closest(target, self.targets_of(code)):
                return self.services[Direction(code, into)]
            sources = [other for other in sources if other != code]  # Another variety may lead to the target.
        raise self._not_served(f"from {source!r} into {target!r}")

    def _closest(self, asked: str, codes: list[str]) -> str | None:
        """Return the listed code for a request's code. `pt-PT` is listed as `pt`, but does not serve `pt-BR`."""
        asked = LIBRETRANSLATE_CODES.get(asked.lower(), asked)
        if exact := [code for code in codes if code.lower() == asked.lower()]:
            return exact[0]
        tag = closest_label(asked, [self._tag_of_code[code] for code in codes])
        return tag and self._code_of_tag[tag]

    def _not_served(self, asked: str) -> Exception:
        directions = listed(list(map(str, self.services)))
        return NotServedError(f"No model translates {asked}. The directions are: {directions}.")

    def _add(self, name: str, services: list[Service]) -> None:
        taken = []
        for service in services:
            direction = self.direction_of(service)
            if self.services.setdefault(direction, service).translator is not service.translator:
                taken.append(str(direction))
        if taken:
            console.warn(f"{name} does not serve {listed(taken)}, because an earlier model in the command does.")

    def _load(self, files: GlossaryAndMemory) -> None:
        """Give each service the glossary and the memories that contain its direction."""
        reading = {"encoding": files.encoding, "columns": files.columns}
        if files.glossary is not None:
            for service in self._services_using(files.glossary, files):
                service.glossary = service.translator.load_glossary(files.glossary, **service.languages, **reading)
        users = {name: self._services_using(name, files) for name in files.memories}
        for service in self.services.values():
            names = [name for name in files.memories if service in users[name]]
            if names:
                service.memory = service.translator.load_memory(names, **service.languages, **reading)

    def _services_using(self, data: str, files: GlossaryAndMemory) -> list[Service]:
        services = list(self.services.values())
        if len(services) == 1:
            return services
        reading = DataSettings(encoding=files.encoding, columns=files.columns)
        directions = directions_in(data, reading, "train", [service.direction for service in services])
        console.say(f"{data} is used for {listed(list(map(str, directions)))}.")
        return [service for service in services if service.direction in directions]


def tag_of(code: str) -> str:
    """Return the standard tag of a model's code: `de` for `deu`. An invented code stays as it is."""
    return language_tag(code) or code


def _listed_codes(codes: Iterable[str]) -> dict[str, str]:
    """Map the tag of each code to its usual code. Tags that would share one, such as `zh-TW` and `zh-HK`, stay."""
    usual = {tag_of(code): usual_code(code) for code in codes}
    sharing = Counter(usual.values())
    return {tag: code if sharing[code] == 1 else tag for tag, code in usual.items()}


def _directions_of(name: str, translator: Translator) -> list[Direction]:
    """List a model's directions. A MarianMT model with several target languages only has a tag for each of them."""
    directions = [Direction(*codes) for codes in translator.directions]
    if len(directions) == 1 and translator.target_tags and not language_tag(translator.target_lang):
        directions = [Direction(translator.source_lang, tag) for tag in translator.target_tags]
    if not all(direction.source and direction.target for direction in directions):
        raise MtError(f"{name} does not say which languages it translates. Name them with -s and -t.")
    return directions
