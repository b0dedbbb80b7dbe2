"""The properties of Word's runs and paragraphs. Word refuses a file that has them out of the schema's order."""

from lxml import etree

from mt.formats.xml import Element, local_name, new_child

# Each list ends with the last property that is ever added here.
_ORDER = {
    "rPr": (
        "rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps", "strike", "dstrike", "outline", "shadow",
        "emboss", "imprint", "noProof", "snapToGrid", "vanish", "webHidden", "color", "spacing", "w", "kern",
        "position", "sz", "szCs", "highlight", "u", "effect", "bdr", "shd", "fitText", "vertAlign", "rtl", "cs", "em",
        "lang",
    ),
    "pPr": (
        "pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl", "numPr", "suppressLineNumbers",
        "pBdr", "shd", "tabs", "suppressAutoHyphens", "kinsoku", "wordWrap", "overflowPunct", "topLinePunct",
        "autoSpaceDE", "autoSpaceDN", "bidi",
    ),
}  # fmt: skip
_OFF = ("0", "false", "off")


def qualified(element: Element, name: str) -> str:
    """Put a name in the element's namespace, which differs between Word's strict and usual files."""
    return f"{{{etree.QName(element).namespace}}}{name}"


def value_at(element: Element | None, path: str, attribute: str = "val") -> str:
    """Read an attribute of the element at a path such as `pPr/pStyle`. It is empty if either is missing."""
    found = None if element is None else element.find("/".join(f"{{*}}{name}" for name in path.split("/")))
    return "" if found is None else found.get(qualified(found, attribute), "")


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get(qualified(switch, "val")) not in _OFF


def properties_of(owner: Element) -> Element:
    """Find or add the properties of a run or a paragraph."""
    name = f"{local_name(owner)}Pr"
    properties = owner.find(qualified(owner, name))
    if properties is None:
        properties = new_child(owner, name)
        owner.insert(0, properties)
    return properties


def ensure_property(properties: Element, name: str) -> Element:
    """Find a property, or add it in its place."""
    found = properties.find(qualified(properties, name))
    if found is None:
        order = _ORDER[local_name(properties)]
        earlier = {qualified(properties, each) for each in order[: order.index(name)]}
        place = max((index for index, child in enumerate(properties, 1) if child.tag in earlier), default=0)
        found = new_child(properties, name)
        properties.insert(place, found)
    return found


def set_property(properties: Element, name: str, value: str, attribute: str = "val") -> None:
    ensure_property(properties, name).set(qualified(properties, attribute), value)
