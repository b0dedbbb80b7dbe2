"""The directions that are served, each with its model, glossary and memory."""

from collections.abc import Sequence
from typing import NamedTuple

from mt import console
from mt.corpus.survey import directions_in
from mt.documents.service import Service
from mt.errors import MtError
from mt.formats.notices import listed
from mt.server.errors import bad_request
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.languages import language_tag, matching_labels
from mt.translation.translator import Translator


class GlossaryAndMemory(NamedTuple):
    glossary: str | None = None
    memories: Sequence[str] = ()
    encoding: str | None = None
    columns: str | None = None


class Catalogue:
    """The service for each direction. If two models have the same direction, the first of them serves it."""

    def __init__(self, translators: dict[str, Translator], files: GlossaryAndMemory) -> None:
        """Build the services. The keys of `translators` are the models' names, which messages use."""
        self.services: dict[Direction, Service] = {}  # The keys are in the codes that clients know.
        for name, translator in translators.items():
            self._add(name, translator)
        self._load(files)
        self.sources = list(dict.fromkeys(direction.source for direction in self.services))
        self.languages = list(dict.fromkeys(self.sources + [direction.target for direction in self.services]))

    def targets_of(self, source: str) -> list[str]:
        return [direction.target for direction in self.services if direction.source == source]

    def find(self, source: str, target: str) -> Service:
        """Find the service for a request. Case is ignored, and a regional code such as `en-US` is served by `en`."""
        served = self._services_into(target)
        sources = matching_labels(source, served)
        if not sources:
            raise self._not_served(f"from {source!r} into {target!r}")
        return served[sources[0]]

    def sources_for(self, target: str) -> list[str]:
        """List the languages that `auto` chooses from. The target is included, as a text may be in it already."""
        return list(dict.fromkeys([*self._services_into(target), *matching_labels(target, self.sources)]))

    def find_detected(self, source: str, target: str) -> Service | None:
        """Find the service for a language from `sources_for`. Return None if that is the target language itself."""
        return self._services_into(target).get(source)

    def _services_into(self, target: str) -> dict[str, Service]:
        """Map each source language to its service whose target language matches best."""
        found = {}
        for source in self.sources:
            for code in matching_labels(target, self.targets_of(source))[:1]:
                found[source] = self.services[Direction(source, code)]
        if not found:
            raise self._not_served(f"into {target!r}")
        return found

    def _not_served(self, asked: str) -> Exception:
        return bad_request(f"No model translates {asked}. The directions are: {listed(list(map(str, self.services)))}.")

    def _add(self, name: str, translator: Translator) -> None:
        taken = []
        for direction in _directions_of(name, translator):
            service = Service(translator, direction)
            first = self.services.setdefault(client_direction(service), service)
            if first.translator is not translator:
                taken.append(str(client_direction(service)))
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


def client_direction(service: Service) -> Direction:
    """Return a service's direction in the codes that clients know: `de` for a model's `deu`."""
    codes = (service.direction.source, service.direction.target)
    return Direction(*(language_tag(code) or code for code in codes))


def _directions_of(name: str, translator: Translator) -> list[Direction]:
    """List a model's directions. A MarianMT model with several target languages only has a tag for each of them."""
    directions = [Direction(*codes) for codes in translator.directions]
    if len(directions) == 1 and translator.target_tags and not language_tag(translator.target_lang):
        directions = [Direction(translator.source_lang, tag) for tag in translator.target_tags]
    if not all(direction.source and direction.target for direction in directions):
        raise MtError(f"{name} does not say which languages it translates. Name them with -s and -t.")
    return directions
