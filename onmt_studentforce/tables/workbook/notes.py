"""The notes by which a workbook marks our guesses and our doubts."""

import re
from collections.abc import Mapping
from itertools import count

from lxml import etree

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
_OURS = re.compile(
    rf"\n?(?:{GUESSED}(.*) \(\d+%\)|{re.escape(DOUBTED)}.*)"
    rf"(?:\r?\n(?:Or: .* \(\d+%\)|Why: .*|{re.escape(_ACCEPT)}))*"
)
# Excel shows a note only if the sheet's old-style drawing has a box for it.
_DRAWING = (
    '<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office"'
    ' xmlns:x="urn:schemas-microsoft-com:office:excel"><o:shapelayout v:ext="edit">'
    '<o:idmap v:ext="edit" data="1"/></o:shapelayout><v:shapetype id="_x0000_t202" o:spt="202"'
    ' coordsize="21600,21600" path="m,l,21600r21600,l21600,xe"/></xml>'
)
_BOX = (
    '<v:shape xmlns:v="urn:schemas-microsoft-com:vml" type="#_x0000_t202" fillcolor="#ffffe1"'
    ' style="position:absolute;width:240pt;height:95pt;visibility:hidden"><v:textbox/>'
    '<x:ClientData xmlns:x="urn:schemas-microsoft-com:office:excel" ObjectType="Note">'
    "<x:MoveWithCells/><x:SizeWithCells/><x:AutoFill>False</x:AutoFill>"
    "<x:Row>{}</x:Row><x:Column>{}</x:Column></x:ClientData></v:shape>"
)
_SPID = "{urn:schemas-microsoft-com:office:office}spid"
_AFTER_THE_DRAWING = [
    *("legacyDrawingHF", "drawingHF", "picture", "oleObjects", "controls", "webPublishItems"),
    *("tableParts", "extLst", "AlternateContent"),
]


def our_notes(package: Package, sheet: str) -> dict[Place, str | None]:
    """The cells with a note of ours: each with our guess, or with None if the note is a doubt."""
    parts = package.related(sheet, "comments").values()
    notes = (note for part in parts for note in package.read(part).iter("{*}comment"))
    return {place(n.get("ref")): match[1] for n in notes if (match := _OURS.search(text_of(n)))}


def guessed_forms(package: Package, sheet: str) -> dict[Place, str]:
    """What we guessed for each marked cell, whatever it holds now."""
    return {where: form for where, form in our_notes(package, sheet).items() if form is not None}


def write_notes(
    package: Package, sheet: str, guesses: Mapping[Place, Guess | Suspected | None]
) -> None:
    """Add our lines to these cells' notes, or with None take them out. The user's text stays."""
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
    # A button or a check box may have a name as its id, and its number in `o:spid`.
    taken = {shape.get(key) for shape in drawing.iter() for key in ("id", _SPID)}
    free = (name for n in count(1025) if (name := f"_x0000_s{n}") not in taken)
    for where, guess in guesses.items():
        note = notes.get(where)
        if note is None:
            note = add(listed, "comment", ref=address(*where), authorId=author)
            add(note, "text")
        text = note.find("{*}text")
        _remove_ours(text)
        if guess is not None:
            ours = "\n".join(_lines(guess))
            add_text(add(text, "r"), f"\n{ours}" if text_of(text) else ours)
        if not text_of(text):
            listed.remove(note)
            if where in boxes:
                drawing.remove(boxes[where])
        elif where not in boxes:
            drawing.append(etree.fromstring(_BOX.format(where[0] - 1, where[1])))
            drawing[-1].set("id", next(free))


def _remove_ours(text: Element) -> None:
    """Take our lines out of a note. The user's runs of text keep their fonts."""
    ours = [match.span() for match in _OURS.finditer(text_of(text))]
    start = 0
    for piece in list(text.iter("{*}t")):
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


def _lines(cell: Guess | Suspected) -> list[str]:
    why = [f"Why: {cell.reason}"] if cell.reason else []
    if isinstance(cell, Suspected):
        return [DOUBTED + cell.expected, *why]
    others = (f"Or: {form} ({chance:.0%})" for form, chance in cell.runners_up if chance > 0.005)
    return [f"{GUESSED}{cell} ({min(cell.confidence, 0.99):.0%})", *others, *why, _ACCEPT]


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
