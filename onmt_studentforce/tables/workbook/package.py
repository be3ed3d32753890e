"""The XML parts of an .xlsx file. Those that are never asked for are saved byte for byte.

Libraries that rebuild a workbook drop text boxes, charts and the values of formulas. Of those that
edit one in place, xlsxedit 1.0 and WolfXL 2.0 both add a cell at the end of its row, out of the
order that the format asks for, and take time that grows with the square of the cells.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from copy import copy
from typing import Any, BinaryIO

from lxml import etree

Element = Any
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)
_ESCAPED = re.compile(r"_x([\dA-Fa-f]{4})_")
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f]|_(?=x[\dA-Fa-f]{4}_)")
_TYPES = "[Content_Types].xml"
_NO_RELATIONS = (
    b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
)


def add(parent: Element, name: str, index: int | None = None, /, **attributes: object) -> Element:
    """A new child in the parent's namespace, which differs in strict OOXML."""
    tag = etree.QName(etree.QName(parent).namespace, name)
    child = etree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})
    if index is not None:
        parent.insert(index, child)
    return child


def text_of(element: Element) -> str:
    """All text inside an element, but for phonetic hints: the inverse of `add_text`."""
    pieces = (piece for piece in element.iter("{*}t") if not piece.getparent().tag.endswith("rPh"))
    text = "".join(piece.text or "" for piece in pieces)
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)


def add_text(parent: Element, text: str) -> None:
    """Add a `t` child. A spreadsheet reads `_x00e9_` as é, so such text is escaped too."""
    piece = add(parent, "t")
    piece.text = _UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    piece.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def address(line: int, column: int) -> str:
    """A cell's address: `B3` for line 3 and column 1."""
    letters, column = "", column + 1
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(65 + rest) + letters
    return f"{letters}{line}"


def place(name: str) -> tuple[int, int]:
    """The inverse of `address`."""
    letters, column = name.rstrip("0123456789"), 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - 64
    return int(name[len(letters) :]), column - 1


def numbered_rows(sheet: Element) -> Iterator[tuple[int, Element]]:
    """Rows and cells may leave their addresses out. These are filled in."""
    line = 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        line, column = int(row.get("r") or line + 1), -1
        row.set("r", str(line))
        for cell in row.iterfind("{*}c"):
            column = place(cell.get("r"))[1] if cell.get("r") else column + 1
            cell.set("r", address(line, column))
        yield line, row


class Package:
    """A workbook's zipped parts. Only those that are edited are written anew."""

    def __init__(self, file: BinaryIO) -> None:
        with zipfile.ZipFile(file) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        self._parsed: dict[str, Element] = {}
        ((kind, self.book),) = self._relations("", "officeDocument").values()
        self.namespace = kind.removesuffix("/officeDocument")  # of relations

    def copy(self) -> "Package":
        """A package that can be edited apart from this one, which has not been edited."""
        other = copy(self)
        other.parts, other._parsed = dict(self.parts), {}
        return other

    def read(self, part: str) -> Element:
        """A part's XML, as it was stored."""
        return etree.fromstring(self.parts[part], _PARSER)

    def edit(self, part: str) -> Element:
        """A part's XML tree, whose changes will be saved."""
        if part not in self._parsed:
            self._parsed[part] = self.read(part)
        return self._parsed[part]

    def sheet(self, name: str) -> str:
        """The part that holds the sheet of this name."""
        entry = next(e for e in self.read(self.book).iter("{*}sheet") if e.get("name") == name)
        return self.related(self.book, "worksheet")[entry.get(f"{{{self.namespace}}}id")]

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of this kind that `part` refers to, by their ids."""
        return {key: target for key, (_, target) in self._relations(part, kind).items()}

    def _relations(self, part: str, kind: str) -> dict[str, tuple[str, str]]:
        name, folder = _relations_of(part), posixpath.join("/", posixpath.dirname(part))
        if name not in self.parts:
            return {}
        return {
            e.get("Id"): (
                e.get("Type"),
                posixpath.normpath(posixpath.join(folder, e.get("Target")))[1:],
            )
            for e in (self._parsed[name] if name in self._parsed else self.read(name))
            if e.get("Type", "").endswith(f"/{kind}")
        }

    def create(self, owner: str, kind: str, pattern: str, media: str, content: str) -> str:
        """Add a part that `owner` refers to, with a number in its `pattern`. Returns its id."""
        part = next(p for n in range(1, 10**6) if (p := pattern.format(n)) not in self.parts)
        self.parts[part] = content.encode()
        media = f"application/vnd.openxmlformats-officedocument.{media}"
        add(self.edit(_TYPES), "Override", PartName=f"/{part}", ContentType=media)
        self.parts.setdefault(_relations_of(owner), _NO_RELATIONS)
        relations = self.edit(_relations_of(owner))
        taken = {e.get("Id") for e in relations}
        key = next(k for n in range(1, 10**6) if (k := f"rId{n}") not in taken)
        add(relations, "Relationship", Id=key, Type=f"{self.namespace}/{kind}", Target=f"/{part}")
        return key

    def remove(self, owner: str, kind: str) -> None:
        """Remove the parts of one kind that `owner` refers to."""
        for key, part in self.related(owner, kind).items():
            self.parts.pop(part, None)
            for holder in self.edit(_relations_of(owner)), self.edit(_TYPES):
                holder[:] = [e for e in holder if {key, f"/{part}"}.isdisjoint(e.attrib.values())]

    def save(self, file: BinaryIO, method: int = zipfile.ZIP_DEFLATED) -> None:
        """Write the package, with no dates, so that the same content gives the same file."""
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in self.parts.items():
                if name in self._parsed:
                    content = etree.tostring(self._parsed[name], encoding="UTF-8", standalone=True)
                archive.writestr(zipfile.ZipInfo(name), content, method)


def _relations_of(part: str) -> str:
    return re.sub(r"([^/]*)$", r"_rels/\1.rels", part, count=1)
