"""`publish`: a page to look words up, a spell checker and a keyboard's word list."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onmt_studentforce.commands.publishing.dictionary import Dictionary, State
from onmt_studentforce.commands.publishing.extension import extension
from onmt_studentforce.commands.publishing.hunspell import hunspell_files
from onmt_studentforce.commands.publishing.vocabulary import Vocabulary
from onmt_studentforce.config.defaults import MIN_CONFIDENCE
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Event, Listener
from onmt_studentforce.support.files import AnyPath, refuse_folder, replacing
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.support.process import collection_paused
from onmt_studentforce.tables.files.grid import Source, open_grid
from onmt_studentforce.tables.reading import USERS_OPTIONS, ReadOptions, Role
from onmt_studentforce.tables.table import TableStream
from onmt_studentforce.web.page import outline, packed, render

_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,6}")
_EXAMPLES = 5


@dataclass(frozen=True)
class Publication(Event):
    """What `publish` has made of a table.

    Attributes:
        headwords: How many words the page has.
        forms: How many forms they have, guesses included.
        guesses: How many of those are marked as guesses.
        words: How many different words the spell checker and the word list have.
        left_out: What was not published, a sentence each.
    """

    headwords: int
    forms: int
    guesses: int
    words: int
    left_out: list[str]

    def __str__(self) -> str:
        marked = f", of which {self.guesses} are marked as guesses" if self.guesses else ""
        made = (
            f"The page has {self.headwords} headwords with {self.forms} forms{marked}. "
            f"The spell checker and the word list have {self.words} words."
        )
        return "\n".join([made, *self.left_out])


@collection_paused()
def publish(
    table: Source,
    output: AnyPath,
    language: str,
    *,
    title: str | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    overwrite: bool = False,
    progress: bool | Listener = False,
    **options: Any,
) -> Publication:
    """Write a table's page, spell checker and word list. It needs no model.

    Args:
        table: A path, or rows as tuples or dicts. It may have gaps, and guesses of `fill`.
        output: The folder for `index.html`, `wordlist.tsv`, and the `.aff`, `.dic` and `.oxt`.
        language: Its code, such as `phl` or `es-MX`, which names the last three files.
        title: Of the page. By default the table's name.
        min_confidence: Guesses under it stay out of the spell checker and the word list.
        overwrite: Replace those files in a folder that is not empty.
        progress: Print how the table was read, and what was left out, to standard error.
        **options: The keywords for reading that `train` lists.

    Returns:
        How much was published, and what was not.

    Raises:
        InputError: The table cannot be read or has no forms, or the folder is in use.
    """
    reading = ReadOptions(**split_keywords("publish", options, USERS_OPTIONS)[0])
    listen, folder = listener_for(progress), Path(output)
    check_language(language)
    if not 0 <= min_confidence <= 1:
        named = option("min_confidence", min_confidence)
        raise InputError(f"{named}: give a confidence from 0 to 1, such as 0.9")
    refuse_folder(folder, overwrite)
    stream = TableStream(open_grid(table, reading), reading)
    source = stream.read()
    listen(source.report())
    path = Path(table) if isinstance(table, str | Path) and Path(table).is_file() else None
    dictionary = Dictionary(source, [*stream.grid.records()])
    title = title or (path.stem if path else language)
    files, publication = published(dictionary, language, title, min_confidence)
    if path and path.resolve() in [(folder / name).resolve() for name in files]:
        raise InputError(f"{table} would be replaced: publish to another folder")
    if not folder.exists():
        folder.mkdir(parents=True)
        source.readers.restrict(folder)
    for name, content in files.items():
        with replacing(folder / name, readers=source.readers) as file:
            file.write(content)
    listen(publication)
    return publication


def check_language(language: str) -> None:
    """Refuse what is no language's code."""
    if not _LANGUAGE.fullmatch(language):
        raise InputError(f"{option('language', language)}: give a code, such as phl or es-MX")


def published(
    dictionary: Dictionary, language: str, title: str, min_confidence: float = MIN_CONFIDENCE
) -> tuple[dict[str, bytes], Publication]:
    """The content of each file by its name, and what they hold."""
    table, vocabulary = dictionary.table, Vocabulary(dictionary, min_confidence)
    entries = [
        replace(entry, forms=[x for x in entry.forms if x.text or x.state is State.ABSENT])
        for entry in dictionary.entries
        if entry.headword.text or any(form.text for form in entry.forms)
    ]
    forms = [form for entry in entries for form in entry.forms if form.text]
    if not any(form.row for form in forms):
        table.filled()  # It says why there are none.
    if not vocabulary.counts:
        raise InputError(f"{table.name} has no word that a spell checker could take")
    affixes, stems = hunspell_files(vocabulary.families, language)
    data = outline(dictionary, language) | packed(entries)
    files = {
        "index.html": render("published.html.jinja", title, data=data).encode(errors="replace"),
        f"{language}.aff": affixes.encode(),
        f"{language}.dic": stems.encode(),
        f"{language}.oxt": extension(affixes, stems, language, title),
        "wordlist.tsv": vocabulary.word_list().encode(),
    }
    guesses, left_out = sum(x.is_guess for x in forms), _left_out(dictionary, vocabulary)
    return files, Publication(len(entries), len(forms), guesses, len(vocabulary.counts), left_out)


def _left_out(dictionary: Dictionary, vocabulary: Vocabulary) -> list[str]:
    reading, rows = dictionary.table.reading, dictionary.table.rows
    unused = [i for i in reading.find(Role.UNUSED) if i not in dictionary.glosses]
    names = ", ".join(f'"{x}"' if (x := reading.columns[i].name) else str(i + 1) for i in unused)
    advice = "" if dictionary.glosses else ' One that is headed "gloss" would be published.'
    gaps = sum(row.is_gap and not row.guessed for row in rows)
    notes = sum(row.set_aside and not row.guessed for row in rows)
    unfit = ", ".join(sorted(vocabulary.unfit)[:_EXAMPLES])
    only = "Left out of the spell checker and the word list:"
    sentences = {
        f"Columns that are not published: {names}.{advice}": unused,
        f"{gaps} gaps stay empty, which `fill` can guess.": gaps,
        f"{notes} cells that were not read as forms are not published.": notes,
        f"{only} {vocabulary.weak} guesses under {vocabulary.least:.0%}.": vocabulary.weak,
        f"{only} the forms, as they are no spellings.": not vocabulary.has_forms,
        f"{only} {len(vocabulary.unfit)} affixes or signs, such as {unfit}": unfit,
    }
    return [sentence for sentence, applies in sentences.items() if applies]
