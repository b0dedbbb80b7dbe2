"""The directions that are served, each with its model, glossary and memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mt import console
from mt.corpus.survey import directions_in
from mt.errors import MtError
from mt.formats.notices import listed
from mt.server.refusals import bad_request
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.languages import language_tag, matching_labels
from mt.translation.translator import Translator


class Aids(NamedTuple):
    """The files that help every translation, and how to read them."""

    glossary: str | None = None
    memories: Sequence[str] = ()
    encoding: str | None = None
    columns: str | None = None


@dataclass(eq=False)  # each is told from the others by its identity
class Service:
    """One direction of one model."""

    translator: Translator
    own: Direction
    """In the model's codes."""
    aids: dict[str, Any] = field(default_factory=dict)
    """The glossary and the memory, as a Translator's methods take them."""

    @property
    def direction(self) -> Direction:
        """In the codes that clients know: `de` for a model's `deu`."""
        return Direction(*(language_tag(code) or code for code in (self.own.source, self.own.target)))

    @property
    def languages(self) -> dict[str, Any]:
        """As a Translator's methods take them."""
        return {"source_lang": self.own.source, "target_lang": self.own.target}


class Catalogue:
    """Of two models with the same direction, the first serves it."""

    def __init__(self, translators: dict[str, Translator], aids: Aids) -> None:
        """The keys name the models in messages."""
        self.services: dict[Direction, Service] = {}
        for name, translator in translators.items():
            self._add(name, translator)
        self._load(aids)
        self.sources = list(dict.fromkeys(direction.source for direction in self.services))
        self.languages = list(dict.fromkeys(self.sources + [direction.target for direction in self.services]))

    def targets_of(self, source: str) -> list[str]:
        return [direction.target for direction in self.services if direction.source == source]

    def find(self, source: str, target: str) -> Service:
        """A code may be in any case, and may name a variety: `en-US` is served by `en`."""
        served = self._into(target)
        sources = matching_labels(source, served)
        if not sources:
            raise self._not_served(f"from {source!r} into {target!r}")
        return served[sources[0]]

    def sources_for(self, target: str) -> list[str]:
        """Those that `auto` chooses among. A text may be in the target language already."""
        return list(dict.fromkeys([*self._into(target), *matching_labels(target, self.sources)]))

    def find_detected(self, source: str, target: str) -> Service | None:
        """For one of `sources_for`. None if there is nothing to translate."""
        return self._into(target).get(source)

    def _into(self, target: str) -> dict[str, Service]:
        """For each source, the service whose target fits best."""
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
        for own in _directions_of(name, translator):
            service = Service(translator, own)
            first = self.services.setdefault(service.direction, service)
            if first.translator is not translator:
                taken.append(str(service.direction))
        if taken:
            console.warn(f"{name} does not serve {listed(taken)}, as a model before it does.")

    def _load(self, aids: Aids) -> None:
        """Each file helps the directions that it holds."""
        reading = {"encoding": aids.encoding, "columns": aids.columns}
        if aids.glossary is not None:
            for service in self._helped_by(aids.glossary, aids):
                glossary = service.translator.load_glossary(aids.glossary, **service.languages, **reading)
                service.aids["glossary"] = glossary
        helped = {name: self._helped_by(name, aids) for name in aids.memories}
        for service in self.services.values():
            names = [name for name in aids.memories if service in helped[name]]
            if names:
                service.aids["memory"] = service.translator.load_memory(names, **service.languages, **reading)

    def _helped_by(self, data: str, aids: Aids) -> list[Service]:
        services = list(self.services.values())
        if len(services) == 1:
            return services
        reading = DataSettings(encoding=aids.encoding, columns=aids.columns)
        held = directions_in(data, reading, "train", [service.own for service in services])
        console.say(f"{data} is used for {listed(list(map(str, held)))}.")
        return [service for service in services if service.own in held]


def _directions_of(name: str, translator: Translator) -> list[Direction]:
    """A MarianMT model lists none. If it writes several languages, it has a tag for each."""
    directions = [Direction(*codes) for codes in translator.directions]
    if len(directions) == 1 and translator.target_tags and not language_tag(translator.target_lang):
        directions = [Direction(translator.source_lang, tag) for tag in translator.target_tags]
    if not all(direction.source and direction.target for direction in directions):
        raise MtError(f"{name} does not say which languages it translates. Name them with -s and -t.")
    return directions
