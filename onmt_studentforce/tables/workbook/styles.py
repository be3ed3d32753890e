"""The styles of the cells that we write, and the shades that mark them.

Each shade is a hair off the palettes of spreadsheets, so it can be told from the user's. A shaded
cell also gets a named style that holds its own fill, and goes with it through sorting and saving.
"""

from copy import deepcopy
from itertools import count

from lxml import etree

from onmt_studentforce.tables.workbook.package import Element, Package, add

SHADES = [(0.9, "FFDCEBF9"), (0.6, "FFFEE69B"), (0, "FFF3B086")]  # from a confidence up
SUSPECT = "FFFEC7CD"
_OURS = {SUSPECT[2:], *(shade[2:] for _, shade in SHADES)}
_EARLIER = {"DDEBF7", "FFE699", "F4B084"}  # Stored sheets have these, which only a note marks.
_NAME = "Under studentforce "
_NO_STYLES = (
    '<styleSheet xmlns="{}"><fonts><font/></fonts><fills><fill><patternFill patternType="none"/>'
    '</fill><fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
    "<cellXfs><xf/></cellXfs></styleSheet>"
)


def has_shades(package: Package) -> bool:
    """Whether any cell may have been shaded by us."""
    parts = package.related(package.book, "styles").values()
    return any(shade.encode() in package.parts[part].upper() for part in parts for shade in _OURS)


class Styles:
    """Copies of the cells' own styles, with our changes."""

    def __init__(self, package: Package) -> None:
        if not package.related(package.book, "styles"):
            empty = _NO_STYLES.format(etree.QName(package.read(package.book)).namespace)
            package.create(
                package.book, "styles", "xl/styles{}.xml", "spreadsheetml.styles+xml", empty
            )
        (part,) = package.related(package.book, "styles").values()
        self._root, self._made = package.edit(part), dict[tuple[object, ...], str]()
        self._cells, self._fills = self._root.find("{*}cellXfs"), self._root.find("{*}fills")
        if self._root.find("{*}cellStyleXfs") is None:
            add(add(self._root, "cellStyleXfs", self._root.index(self._cells), count=1), "xf")
        if self._root.find("{*}cellStyles") is None:
            names = add(self._root, "cellStyles", self._root.index(self._cells) + 1, count=1)
            add(names, "cellStyle", name="Normal", xfId=0, builtinId=0)
        self._parents, self._names = (
            self._root.find(f"{{*}}{x}") for x in ("cellStyleXfs", "cellStyles")
        )
        self._own = {x.get("xfId") for x in self._names if x.get("name", "").startswith(_NAME)}

    def is_shaded(self, cell: Element) -> bool:
        """Whether the cell has a shade of ours."""
        return cell.get("s") is not None and self._colour(self._cells[int(cell.get("s"))]) in _OURS

    def _colour(self, style: Element) -> str:
        colour = self._fills[int(style.get("fillId", 0))].find("{*}patternFill/{*}fgColor")
        return "" if colour is None else colour.get("rgb", "")[-6:].upper()

    def apply(
        self, cell: Element, shade: str, number_format: str | None, has_note: bool = False
    ) -> None:
        """Give a cell our `shade`, or with none its own fill back. `has_note` is of one of ours."""
        key = cell.get("s", "0"), shade, number_format, has_note
        if key not in self._made:
            style = deepcopy(self._cells[int(key[0])])
            if number_format:
                style.attrib.update({"numFmtId": number_format, "applyNumberFormat": "1"})
            self._unshade(style, has_note)
            if shade:
                parent, fill = self._parent(style), self._fill(shade)
                style.attrib.update({"xfId": parent, "fillId": fill, "applyFill": "1"})
            self._made[key] = _index(self._cells, style)
        cell.set("s", self._made[key])

    def _unshade(self, style: Element, has_note: bool) -> None:
        colour, parent = self._colour(style), style.get("xfId")
        if colour in _OURS or has_note and colour in _EARLIER:
            own = self._parents[int(parent)].get("fillId") if parent in self._own else None
            style.set("fillId", own or "0")
        if parent in self._own:
            style.set("xfId", "0")

    def _parent(self, style: Element) -> str:
        """Our named style with this one's fill."""
        fill = style.get("fillId", "0")
        for index in sorted(self._own):
            if self._parents[int(index)].get("fillId", "0") == fill:
                return index
        self._own.add(index := str(len(self._parents)))
        add(self._parents, "xf", numFmtId=0, fontId=0, fillId=fill, borderId=0, applyFill=1)
        taken = {name.get("name") for name in self._names}
        name = next(name for n in count(1) if (name := f"{_NAME}{n}") not in taken)
        add(self._names, "cellStyle", name=name, xfId=index)
        for listed in self._parents, self._names:
            listed.set("count", str(len(listed)))
        return index

    def _fill(self, shade: str) -> str:
        fill = add(self._fills, "fill")
        add(add(fill, "patternFill", patternType="solid"), "fgColor", rgb=shade)
        return _index(self._fills, fill)


def _index(parent: Element, child: Element) -> str:
    """Where the child, or its equal, stands among the others. It is added if it is new."""
    parent.append(child)
    texts = [etree.tostring(each, method="c14n") for each in parent]
    if (index := texts.index(texts[-1])) < len(texts) - 1:
        parent.remove(child)
    parent.set("count", str(len(parent)))
    return str(index)
