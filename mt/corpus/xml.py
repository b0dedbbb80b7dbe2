"""XML that fetches nothing."""

from pathlib import Path

from lxml import etree

from mt.errors import MtError


def parse_xml(path: Path, encoding: str | None = None) -> etree._ElementTree:
    try:
        return etree.parse(path, etree.XMLParser(encoding=encoding, resolve_entities="internal", strip_cdata=False))
    except etree.XMLSyntaxError as error:
        raise MtError(f"{path} is not well-formed XML: {error.msg}.") from None
