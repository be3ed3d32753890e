"""The notes by which a workbook marks our guesses and our doubts."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import NamedTuple

from lxml import etree

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Guess, Suspected
from onmt_studentforce.tables.workbook.package import (
    Element,
    Package,
    add,
    add_text,
    address,
    place,
    text_of,
)

Place = tuple[int, int]  # a line and a column
GUESSED, DOUBTED = "Guessed by studentforce: ", "Doubted by studentforce. Expected: "
_ACCEPT = "To accept it, delete this note."
_ACCEPT_LISTED = "To accept it, delete its entry in the column guessed."  # The note only shows it.
_OURS = re.compile(
    rf"\n?(?:{GUESSED}(.*) \((\d+)%\)|{re.escape(DOUBTED)}.*)"
    rf"(?:\r?\n(?:Or: .* \(\d+%\)|Why: .*|{re.escape(_ACCEPT)}|({re.escape(_ACCEPT_LISTED)})))*"
)
_IDS = 1024  # of shapes, in a block. No two drawings of a workbook may share a block.
# Excel shows a note only if the sheet's old-style drawing has a box for it.
_DRAWING = (
    '<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office"'
    ' xmlns:x="urn:schemas-microsoft-com:office:excel"><o:shapelayout v:ext="edit">'
    '<o:idmap v:ext="edit" data=""/></o:shapelayout><v:shapetype id="_x0000_t202" o:spt="202"'
    ' coordsize="21600,21600" path="m,l,21600r21600,l21600,xe"/></xml>'
)
_BOX = (
    '<v:shape xmlns:v="urn:schemas-microsoft-com:vml" type="#_x0000_t202" fillcolor="#ffffe1"'
    ' style="position:absolute;width:240pt;height:95pt;visibility:hidden"><v:textbox/>'
    '<x:ClientData xmlns:x="urn:schemas-microsoft-com:office:excel" ObjectType="Note">'
    "<x:MoveWithCells/><x:SizeWithCells/><x:AutoFill>False</x:AutoFill>"
    "<x:Row>{}</x:Row><x:Column>{}</x:Column></x:ClientData></v:shape>"
)
_OFFICE = "{urn:schemas-microsoft-com:office:office}"
_AFTER_THE_DRAWING = [
    *("legacyDrawingHF", "drawingHF", "picture", "oleObjects", "controls", "webPublishItems"),
    *("tableParts", "extLst", "AlternateContent"),
]


class Note(NamedTuple):
    """A note on a guess."""

    guess: Guess
    marks: bool  # No column lists the guess.


def our_notes(package: Package, sheet: str) -> dict[Place, Note | None]:
    """The cells with a note of ours, whatever they hold now. None stands for a doubt."""
    parts = package.related(sheet, "comments").values()
    notes = (note for part in parts for note in package.read(part).iter("{*}comment"))
    found = {place(note.get("ref")): _OURS.search(text_of(note)) for note in notes}
    return {
        where: Note(Guess(match[1], int(match[2]) / 100), not match[3]) if match[2] else None
        for where, match in found.items()
        if match
    }


def guessed_forms(package: Package, sheet: str) -> dict[Place, Guess]:
    """The guesses that only their notes mark."""
    return {at: note.guess for at, note in our_notes(package, sheet).items() if note and note.marks}


def write_notes(
    package: Package,
    sheet: str,
    guesses: Mapping[Place, Guess | Suspected | None],
    is_listed: bool,
) -> None:
    """Add our lines to these cells' notes, or with None take them out. The user's text stays.

    The note that stands in for a threaded comment is Excel's to rewrite, so it gets none.
    """
    comments, drawing = _parts(package, sheet)
    listed, authors = comments.find("{*}commentList"), comments.find("{*}authors")
    notes = {place(note.get("ref")): note for note in listed}
    boxes = {
        (int(box.findtext(".//{*}Row")) + 1, int(box.findtext(".//{*}Column"))): box
        for box in drawing.iterfind("{*}shape")
        if box.find("{*}ClientData[@ObjectType='Note']") is not None
    }
    if "studentforce" not in [author.text for author in authors]:
        add(authors, "author").text = "studentforce"
    author = [author.text for author in authors].index("studentforce")
    threaded = {str(i) for i, x in enumerate(authors) if (x.text or "").startswith("tc=")}
    free = _free_ids(package, drawing)
    for where, guess in guesses.items():
        note = notes.get(where)
        if note is None:
            note = add(listed, "comment", ref=address(*where), authorId=author)
            add(note, "text")
        text = note.find("{*}text")
        is_threaded = note.get("authorId") in threaded
        if is_threaded and isinstance(guess, Guess) and not is_listed:
            raise InputError(
                f"cell {address(*where)} has a threaded comment, so no note can mark its guess: "
                "use `fill`, or write a text file"
            )
        if not is_threaded or _OURS.search(text_of(text)):
            _remove_ours(text)
        if guess is not None and not is_threaded:
            ours = "\n".join(_lines(guess, is_listed))
            # Phonetic hints come after all runs.
            add_text(
                add(text, "r", len(text.findall("{*}r"))), f"\n{ours}" if text_of(text) else ours
            )
        if not text_of(text):
            listed.remove(note)
            if where in boxes:
                drawing.remove(boxes[where])
        elif where not in boxes:
            drawing.append(etree.fromstring(_BOX.format(where[0] - 1, where[1])))
            drawing[-1].set("id", next(free))


def _free_ids(package: Package, drawing: Element) -> Iterator[str]:
    """Ids for new shapes, from the drawing's own blocks, and then from blocks that it takes."""
    # A button or a check box may have a name as its id, and its number in `o:spid`.
    taken = {shape.get(key) for shape in drawing.iter() for key in ("id", f"{_OFFICE}spid")}
    if (blocks := drawing.find(f".//{_OFFICE}idmap")) is None:
        drawing.insert(0, layout := etree.Element(f"{_OFFICE}shapelayout"))
        blocks = etree.SubElement(layout, f"{_OFFICE}idmap")
    own = [int(number) for number in re.findall(r"\d+", blocks.get("data", ""))]
    drawings = b"".join(xml for name, xml in package.parts.items() if name.endswith(".vml"))
    maps = b",".join(re.findall(rb'idmap [^>]*data="([^"]*)"', drawings))
    used = {*own, *map(int, re.findall(rb"\d+", maps))}
    for block in chain(list(own), (block for block in count(1) if block not in used)):
        own += [block] * (block not in own)
        blocks.set("data", ",".join(map(str, own)))
        names = (f"_x0000_s{block * _IDS + n}" for n in range(1, _IDS))
        yield from (name for name in names if name not in taken)


def _remove_ours(text: Element) -> None:
    """Take our lines out of a note. The user's runs of text keep their fonts."""
    ours = [match.span() for match in _OURS.finditer(text_of(text))]
    start = 0
    for piece in text.findall("{*}t") + text.findall("{*}r/{*}t"):
        old, run = text_of(piece), piece.getparent()
        kept = (c for i, c in enumerate(old, start) if not any(a <= i < b for a, b in ours))
        new, start = "".join(kept), start + len(old)
        run.remove(piece)
        if run is text:  # Plain text cannot stand beside runs.
            run = add(text, "r", 0)
        if new:
            add_text(run, new)
        else:
            text.remove(run)


def _lines(cell: Guess | Suspected, is_listed: bool) -> list[str]:
    why = [f"Why: {cell.reason}"] if cell.reason else []
    if isinstance(cell, Suspected):
        return [DOUBTED + cell.expected, *why]
    others = (f"Or: {form} ({chance:.0%})" for form, chance in cell.runners_up if chance > 0.005)
    first = f"{GUESSED}{cell} ({min(cell.confidence or 0, 0.99):.0%})"
    return [first, *others, *why, _ACCEPT_LISTED if is_listed else _ACCEPT]


def _parts(package: Package, sheet: str) -> tuple[Element, Element]:
    """The sheet's notes and their drawing, which are made if it has none."""
    root, key = package.edit(sheet), f"{{{package.namespace}}}id"
    if not package.related(sheet, "comments"):
        empty = (
            f'<comments xmlns="{etree.QName(root).namespace}"><authors/><commentList/></comments>'
        )
        package.create(sheet, "comments", "xl/comments{}.xml", "spreadsheetml.comments+xml", empty)
    if root.find("{*}legacyDrawing") is None:
        later = (i for i, e in enumerate(root) if etree.QName(e).localname in _AFTER_THE_DRAWING)
        pattern = "xl/drawings/vmlDrawing{}.vml"
        drawing = package.create(sheet, "vmlDrawing", pattern, "vmlDrawing", _DRAWING)
        add(root, "legacyDrawing", next(later, None)).set(key, drawing)
    drawing = package.related(sheet, "vmlDrawing")[root.find("{*}legacyDrawing").get(key)]
    package.parts[drawing] = package.parts[drawing].replace(b"<br>", b"<br/>")  # as Excel writes it
    (comments,) = package.related(sheet, "comments").values()
    return package.edit(comments), package.edit(drawing)
