"""The one way from a row to its forms: adapt, look up, gather candidates, rank and calibrate."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from onmt_studentforce.data.corpora.corpus import WORD
from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tokens import source_tokens
from onmt_studentforce.data.variables import exchange
from onmt_studentforce.model.confidence import RowKind, confidences
from onmt_studentforce.model.doubts import Doubt, DoubtKind, Effect
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.lexicon import Lexicon, Status
from onmt_studentforce.model.listed import listed_candidates, search_with_list
from onmt_studentforce.model.loglinear import Features
from onmt_studentforce.model.networks import BEAM_SIZE, Forms, Networks, Query
from onmt_studentforce.model.paradigms.candidates import BY_NETWORKS, rank_forms
from onmt_studentforce.model.paradigms.known_forms import KnownForms
from onmt_studentforce.model.paradigms.words import Paradigms
from onmt_studentforce.model.pooling import Ensemble
from onmt_studentforce.model.predictions import Prediction, Ranking, Result
from onmt_studentforce.model.question import Question
from onmt_studentforce.model.screening import Screen
from onmt_studentforce.model.shapes import HYPHEN, SPACE
from onmt_studentforce.model.storage.metadata import Member, Metadata, NetworkRole
from onmt_studentforce.model.word_list import WordList
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option
from onmt_studentforce.support.limits import MAX_N_BEST


class Context(NamedTuple):
    """What the rest of a table says about its rows."""

    known: KnownForms | None = None  # By default, only the lexicon's.
    spelling: Spelling = Spelling()  # By default, forms are in NFC.
    never_given: Set[Tags] = frozenset()


NO_CONTEXT = Context()
RARE = 3  # A cell of which the networks have seen so many examples counts as half rare.
BY_TABLE = "the table has it"


def check_n_best(n_best: int) -> None:
    """Refuse a number of forms that no model gives."""
    if not 1 <= n_best <= MAX_N_BEST:
        raise InputError(f"{option('n_best', n_best)}: ask for 1 to {MAX_N_BEST} forms")


class Pipeline:
    """A trained model, which ranks the forms of rows."""

    def __init__(
        self, metadata: Metadata, ensemble: Callable[[Sequence[Member], float], Ensemble]
    ) -> None:
        """`ensemble` makes the networks of some members, pooled by the mean of a power."""
        self.metadata, self._ensemble, self.task = metadata, ensemble, metadata.make_task()
        self.inventory = Inventory(metadata.tag_sets, metadata.reading)
        self.paradigms = Paradigms(self.inventory, metadata.word_tags)
        self.lexicon = Lexicon(metadata.lexicon, self.paradigms, metadata.digests)
        self.screen = Screen(metadata.shapes, self.lexicon, self.task, self.paradigms)
        self._own_forms = KnownForms(self.paradigms, self.lexicon)
        self._inflectors = metadata.having(NetworkRole.INFLECTOR)
        self.tokens = frozenset(self._inflectors[0].symbols["source"])  # that they can read
        self._has_word_tags = any(token[1:].startswith(WORD) for token in self.tokens)
        self._usual_traits = cache(self._traits_of)
        self.words = WordList(metadata.words)
        # A list has no weights if held-out rows found no use for it.
        kind = "list, in respelling" if self.task.respells else "list"
        self.list_kind = kind * bool(self.words and f"{kind}: listed" in metadata.features["forms"])

    def networks_of(self, members: Sequence[Member]) -> Networks:
        """Make an ensemble of some of the model's networks."""
        ensemble = self._ensemble(members, self.metadata.power)
        return Networks(self.task, ensemble, members[0].symbols)

    @cached_property
    def networks(self) -> Networks:
        """The ensemble that inflects lemmas."""
        networks = self.networks_of(self._inflectors)
        if self.metadata.graphones:
            from onmt_studentforce.data.alignment.graphones import Graphones  # It needs Numba.

            pairs = self.task.pairs(row._replace(tags=()) for row in self.lexicon.rows())
            networks.graphones = Graphones.of(pairs, **self.metadata.graphones)
        return networks

    @cached_property
    def _reinflector(self) -> Networks:
        members = self.metadata.having(NetworkRole.REINFLECTOR)
        return self.networks_of(members) if members else self.networks

    def known_forms(self, rows: Iterable[Row]) -> KnownForms:
        """Put the forms of a table's rows beside the lexicon's."""
        uses_forms = "forms" in self.metadata.features
        given = (row for row in rows if uses_forms and (row.form or row.entry))
        adapted = (self.screen.as_in_training(row)[0] for row in given)
        return KnownForms(self.paradigms, self.lexicon, adapted)

    def without_forms(self) -> Context:
        """Make the context in which each word is inflected from its lemma alone."""
        return Context(KnownForms(self.paradigms, Lexicon({}, self.paradigms)))

    def with_word_tag(self, row: Row) -> Tags:
        """Add the word's own tag to a row's, if the networks have learned one."""
        if not self._has_word_tags:
            return row.tags
        tag = self.paradigms.word(row).tag
        return (*row.tags, tag) if source_tokens("", [tag])[0] in self.tokens else row.tags

    def results(
        self,
        rows: Sequence[Row],
        n_best: int = 1,
        guess: bool = False,
        context: Context = NO_CONTEXT,
    ) -> list[Result]:
        """Predict each row's forms with their confidences, in the table's spelling."""
        results = []
        for row, ranking in zip(rows, self.rankings(rows, n_best, guess, context), strict=True):
            forms = map(context.spelling.write, ranking.forms)
            ranked = tuple(zip(forms, self._calibrate(ranking, n_best), strict=False))
            results.append(self._result(row, ranked, ranking.doubts, ranking.reason, ranking.kind))
        return results

    def _result(
        self,
        row: Row,
        ranked: tuple[tuple[str, float], ...],
        doubts: tuple[Doubt, ...],
        reason: str,
        kind: RowKind | None,
    ) -> Result:
        """Make a row's result of its forms, each with its confidence."""
        (form, chance), tags = ranked[0] if ranked else ("", 0.0), row.written_tags
        doubted = self.inventory.read(tags).unseen, (*map(Doubt.sentence, doubts),)
        word = row.label
        return Result(
            row, Prediction(word, form, tags, chance, ranked[1:], *doubted, reason), doubts, kind
        )

    def rankings(
        self,
        rows: Sequence[Row],
        n_best: int = 1,
        guess: bool = False,
        context: Context = NO_CONTEXT,
        judges: bool = False,
    ) -> Iterable[Ranking]:
        """Rank each row's forms. If it `judges` them, a row's own form is one more candidate."""
        check_n_best(n_best)
        questions = []
        for row in rows:
            # The other rows of a test set must not give a form away.
            known = context.known if row.is_gap or judges or not self.task.has_lemmas else None
            questions.append(self._ask(row, known or self._own_forms, context.never_given, guess))
        answers = self._search(questions, n_best, judges)
        return (self._rank(question, answers, judges) for question in questions)

    def _ask(self, row: Row, known: KnownForms, never_given: Set[Tags], guess: bool) -> Question:
        """Adapt a row, look it up, and find what to doubt and what to ask the networks."""
        if fault := row.remark(RemarkKind.FAULT):
            return Question(row, doubts=[Doubt(DoubtKind.BAD_ROW, fault.subject)])
        question = Question(*self.screen.as_in_training(row))
        if not self.task.has_lemmas:
            self._from_forms_alone(question, known, never_given)
        elif not row.lacks_lemma:
            self._from_lemma(question, question.row.lemma, known, never_given)
        elif not (lemmas := known.lemmas(question.row)):
            question.doubts.append(Doubt(DoubtKind.NO_LEMMA))
        elif row.is_headword:
            question.attested = lemmas
        else:
            lemma, question.lemma_chance = next(iter(lemmas.items()))
            question.doubts.append(Doubt(DoubtKind.GUESSED_LEMMA, lemma))
            self._from_lemma(question, lemma, known, never_given)
        if question.has(Effect.BLOCKS) or question.has(Effect.NEEDS_GUESS) and not guess:
            return Question(row, doubts=question.doubts)
        return question

    def _from_lemma(
        self, question: Question, lemma: str, known: KnownForms, never_given: Set[Tags]
    ) -> None:
        self._look_up(question, lemma, known, never_given)
        if question.queries and question.attested is None and "forms" in self.metadata.features:
            self._gather(question, lemma, known)

    def _from_forms_alone(
        self, question: Question, known: KnownForms, never_given: Set[Tags]
    ) -> None:
        """Find the cell in the table, or else what its word's other forms say."""
        forms = known.of(self.paradigms.word(row := question.row))
        if row.tags in forms:
            question.attested = {forms[row.tags]: 1.0}
        elif forms:
            question.doubts += self.screen.of_tags(row, never_given)
            question.evidence, question.queries = known.evidence(row, "", self.tokens)
        else:
            question.doubts.append(Doubt(DoubtKind.NO_FORMS))

    def _look_up(
        self, question: Question, lemma: str, known: KnownForms, never_given: Set[Tags]
    ) -> None:
        """Find the cell in the table or the lexicon, or else all that training never showed."""
        row, (readable, unseen) = question.row, self.task.readable(lemma, self.tokens)
        question.is_known = self.lexicon.has_lemma(lemma)
        if readable:
            question.queries = [(readable, self.with_word_tag(row))]
        if form := known.words.get(self.paradigms.word(row), {}).get(row.tags):
            question.attested = {form: 1.0}
        elif not known.is_homonym(row.lemma):
            question.attested = self.lexicon.look_up(row)
        if question.attested is not None:
            return
        shape = [] if question.is_known else self.screen.of_shape(lemma)
        is_compound = any(doubt.subject in (SPACE, HYPHEN) for doubt in shape)
        if is_compound and len(parts := self.task.parts(lemma)) > 1:
            question.queries, question.parts = [], [Question(row._replace(lemma=x)) for x in parts]
            for part in question.parts:
                self._look_up(part, part.row.lemma, self._own_forms, never_given)
            question.doubts += dict.fromkeys(chain(shape, *(x.doubts for x in question.parts)))
        else:
            unit = "phone" if self.task.notation.spaced_lemmas else "letter"
            letters = [Doubt(DoubtKind.UNSEEN_SYMBOL, f"{unit} {symbol!r}") for symbol in unseen]
            question.doubts += [*self.screen.of_tags(row, never_given), *(letters or shape)]

    def _gather(self, question: Question, lemma: str, known: KnownForms) -> None:
        """Add what the word's other forms say, if it has any."""
        if not known.of(self.paradigms.word(row := question.row)).keys() - {row.tags}:
            return
        evidence, queries = known.evidence(row, lemma, self._reinflector.tokens)
        has_analogy = any(analogy.forms for analogy in evidence.analogies)
        if has_analogy or queries or not question.has(Effect.NEEDS_GUESS):
            question.evidence, question.queries = evidence, question.queries + queries
        # A network cannot copy a part to another place, but it knows where its usual one goes.
        if evidence.moved and self.lexicon.usual_part and question.queries[0][1] == row.tags:
            usual, own = question.stand_in = self.lexicon.usual_part, evidence.moved
            question.queries = [(exchange(x, own, usual), tags) for x, tags in question.queries]
        if has_analogy and self.lexicon.cell(row, Status.WITHDRAWN):
            question.queries = []  # The networks would only repeat what was taken back.

    def _search(
        self, questions: Sequence[Question], n_best: int, judges: bool
    ) -> dict[Query, Forms]:
        """Ask the networks. The ranker was fitted on one beam, however many forms are wanted."""
        asked = [
            part
            for question in questions
            for part in question.parts or [question]
            if part.queries and len(part.attested or ()) < n_best
        ]
        if not asked:
            return {}
        alone, dotless = [x.queries[0] for x in asked if not x.evidence], self.task.letters.dotless
        if self.list_kind:
            answers = search_with_list(self.networks, self.words, alone, n_best, dotless)
        else:
            answers = self.networks.search(alone, n_best, doubt=self.metadata.doubt)
        answers |= self.networks.search([x.queries[0] for x in asked if x.evidence], BEAM_SIZE)
        answers |= self._reinflector.search([q for x in asked for q in x.queries[1:]], BEAM_SIZE)
        own = [
            (query, x.row.form)
            for x in asked
            if judges and not (x.attested or x.stand_in[0])
            for query in x.queries[: 1 if self.task.has_lemmas else None]
        ]
        self.networks.add_forms(answers, own)
        return answers

    def _rank(self, question: Question, answers: Mapping[Query, Forms], judges: bool) -> Ranking:
        parts, found = question.stand_in, []
        for query in question.queries:
            forms = answers.get(query, {})
            forms = {exchange(x, *parts): p for x, p in forms.items()} if parts[0] else forms
            found.append((exchange(query[0], *parts), forms))
        forms, reason, back = found[0][1] if found else {}, BY_NETWORKS, question.back.apply_to_keys
        if question.attested is not None:
            sure = question.attested or dict.fromkeys([*forms][:1], 1.0)
            others = {form: 0.0 for form in forms if form not in sure}
            reason = "by analogy, from the word's forms" if question.row.is_headword else BY_TABLE
            return Ranking(
                back(sure | others), None, tuple(question.doubts), reason, question.lemma_chance
            )
        candidates: Mapping[str, Features] = {}
        if question.evidence:
            kinds, also = ["any word", *question.familiarity], [question.row.form] * judges
            if question.familiarity and self._is_sparse:
                kinds.append("known word of a sparse table")
            kinds = kinds if self.task.has_lemmas else ["no lemma"]
            candidates = question.evidence.candidates(found, kinds, also)
        if self.list_kind and (forms or candidates):
            lemma = question.row.lemma
            candidates = listed_candidates(lemma, forms, candidates, self.words, self.list_kind)
        if candidates:
            forms = rank_forms(candidates, self.metadata.features["forms"])
        if question.evidence:
            reason = question.evidence.reason(next(iter(forms), ""))
        elif candidates and next(iter(forms)) in self.words:
            reason = "the list of words has it"
        pieces = [self._rank(part, answers, False).forms for part in question.parts]
        if pieces and all(pieces):
            joined = self.task.joiner(question.row.lemma)([next(iter(own)) for own in pieces])
            forms = {joined: math.prod(max(own.values()) for own in pieces)}
        if (found or pieces or question.evidence) and not forms:
            question.doubts.append(Doubt(DoubtKind.NO_ANSWER))
        return Ranking(
            forms=back(forms),
            kind=question.kind,
            doubts=tuple(question.doubts),
            reason=reason if forms else "",
            lemma_chance=question.lemma_chance,
            candidates=back(candidates),
            traits=self._traits(question, is_ranked=bool(candidates)),
        )

    @cached_property
    def _is_sparse(self) -> bool:
        return not (self.task.has_paradigms or self.paradigms.are_full(self.lexicon.rows()))

    def _traits(self, question: Question, is_ranked: bool) -> Features:
        """Describe the model and a question to the calibration, with weights for each basis."""
        own = *question.familiarity, *["guess"] * question.has(Effect.NEEDS_GUESS)
        if self.task.has_lemmas:
            basis = (
                "from forms" if question.evidence else "from a list" if is_ranked else "from lemma"
            )
            return self._usual_traits(basis, own)
        examples = self.lexicon.paired[self.paradigms.name(question.row.tags)]
        return self._usual_traits("no lemma", own) | {
            "no lemma, rare cell": RARE / (RARE + examples),
            "no lemma, forms read": math.log(max(len(question.queries), 1)),
        }

    def _traits_of(self, basis: str, of_question: tuple[str, ...]) -> dict[str, float]:
        traits = dict.fromkeys(of_question, 1.0) | {
            "one network": len(self._inflectors) == 1,
            "few rows": min(max(math.log10(1000 / max(len(self.lexicon.counts), 1)), 0), 1),
            "paradigms": self.task.has_paradigms and self.task.has_lemmas,
        }
        return {basis: 1} | {f"{basis}, {name}": x for name, x in traits.items() if x}

    def _calibrate(self, ranking: Ranking, n_best: int) -> list[float]:
        chances, scale = [*ranking.forms.values()][:n_best], ranking.lemma_chance
        if ranking.kind and chances:
            chances = confidences(chances, ranking.traits, self.metadata.features["confidence"])
        if ranking.doubts and any(doubt.has(Effect.LOWERS) for doubt in ranking.doubts):
            scale *= self.metadata.unmeasured
        return [chance * scale for chance in chances]
