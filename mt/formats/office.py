"""The package that Word and Excel save: a zip file whose members, called parts, are mostly XML."""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from copy import copy

from lxml import etree

from mt.errors import MtError, TooLargeError
from mt.files import limits
from mt.files.inputs import Input, open_zip
from mt.files.text import decode_document
from mt.formats import xml

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"


class Package:
    def __init__(self, content: bytes, name: str, most_bytes: int = limits.PACKAGE) -> None:
        if content.startswith(_OLD_OR_ENCRYPTED):
            raise MtError(
                f"{name} is an old or password-protected Office file. Save it as docx or xlsx, without a password."
            )
        self._name = name
        self._content = content
        with ExitStack() as stack:
            members = open_zip(Input.of_bytes(name, content), stack)
            if sum(member.size for member in members.values()) > most_bytes:
                raise TooLargeError(f"{name} unpacks to more than the limit of {most_bytes / 1e6:,.0f} MB. Split it.")
            self._parts = {part: _content_of(member) for part, member in members.items()}

    def xml_parts(self) -> list[bytes]:
        return [content for part, content in self._parts.items() if part.endswith((".xml", ".rels"))]

    def tree(self, part: str) -> xml.Tree:
        if part not in self._parts:
            raise MtError(f"{self._name} is damaged, or of another kind: it lacks {part}. Open it and save it again.")
        name = f"{self._name}/{part}"
        content = self._parts[part]
        utf = "utf-16" if b"\0" in content[:4] else "utf-8"  # a part may have no other encoding
        return xml.read_tree(decode_document(content, name, xml.declared_encoding(content) or utf), name)

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and target of each relationship of a part, by its id. An empty `part` means the package."""
        folder, file = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if part and listing not in self._parts:
            return {}
        related = {}
        for each in self.tree(listing).iter("{*}Relationship"):
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, each.get("Target", ""))).lstrip("/")
                related[each.get("Id")] = (posixpath.basename(each.get("Type", "")), target)
        return related

    def main_part(self) -> str:
        return next((part for kind, part in self.related("").values() if kind == "officeDocument"), "its main part")

    def write(self, changed: Mapping[str, xml.Tree]) -> bytes:
        """Return the package with the changed parts. The other parts keep their bytes, and the order stays."""
        if not changed:
            return self._content
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self._content)) as old, zipfile.ZipFile(packed, "w") as new:
            for info in old.infolist():
                content = self._parts.get(info.filename, b"")
                if info.filename in changed:
                    tree = changed[info.filename]
                    content = etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=True)
                new.writestr(copy(info), content)
        return packed.getvalue()


def _content_of(member: Input) -> bytes:
    try:
        with member.open() as stream:
            return stream.read(member.size + 1)
    except (MtError, MemoryError):
        raise
    except Exception as error:  # each compression method raises a different exception
        raise MtError(f"{member.name} is damaged or cut off ({error}). Download or save it again.") from None
