"""From the options of `mt serve` to a site that is ready for its first request."""

from mt import console
from mt.server.access import Access
from mt.server.catalogue import Aids, Catalogue
from mt.server.corrections import Corrections
from mt.server.routes import Site
from mt.translation.translator import Translator

WARM_UP_TEXT = "Hello."


def open_site(translators: dict[str, Translator], aids: Aids, access: Access, corrections: Corrections | None) -> Site:
    if corrections and not corrections.count:  # it may be a memory too, which is refused when it is empty
        aids = aids._replace(memories=[name for name in aids.memories if not corrections.is_named(name)])
    catalogue = Catalogue(translators, aids)
    for service in {service.translator: service for service in catalogue.services.values()}.values():
        with console.muted():  # the first search is slow, and finds damaged weights
            service.translator.translate(WARM_UP_TEXT, **service.languages)
    return Site(catalogue, access, corrections)
