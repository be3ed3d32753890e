"""A translation corpus as SentencePiece's subwords, and its scores."""

import io
from collections.abc import Sequence
from pathlib import Path

from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.experiments.inputs import joined
from onmt_studentforce.experiments.recipe import ROWS
from onmt_studentforce.experiments.stock import Lines

_SPLITS = "train", "dev", "test", "news"


def read_sentences(path: Path) -> list[str]:
    """A file's first lines, as many as the size `high` has."""
    return [line.decode() for line in path.read_bytes().splitlines()[: ROWS["high"]]]


class Sentences:
    """A parallel corpus in subwords.

    `files` has the source's lines and then the target's, for train, dev, test and perhaps news.
    """

    def __init__(self, files: Sequence[list[str]], pieces: int) -> None:
        import sentencepiece

        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(files[0] + files[1]),
            model_writer=model,
            vocab_size=pieces,
            hard_vocab_limit=False,
            num_threads=1,
            minloglevel=2,
        )
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        self._text = dict(zip(_SPLITS, zip(files[::2], files[1::2], strict=True), strict=False))
        for name, split in ("joined", "test"), ("joined-dev", "dev"):
            self._text[name] = joined(self._text[split][0]), joined(self._text[split][1])

    def pairs(self, split: str) -> list[Pair]:
        """The subwords of training's lines, or of an input's."""
        return list(map(Pair, *(self._pieces.encode(x, out_type=str) for x in self._text[split])))

    def join(self, lines: Lines) -> list[str]:
        """Lines of subwords as sentences."""
        return [self._pieces.decode_pieces(line) if line else "" for line in lines]

    def words(self, split: str, lines: Lines) -> list[tuple[list[str], list[str]]]:
        """Each line's gold and predicted words. A loop is then a word or phrase that repeats."""
        sides = zip(self._text[split][1], self.join(lines), strict=True)
        return [(gold.split(), predicted.split()) for gold, predicted in sides]

    def overlap(self, split: str, lines: Lines) -> dict[str, float]:
        """sacreBLEU's corpus scores, on text that is tokenised already."""
        from sacrebleu.metrics import BLEU, CHRF

        metrics = {"bleu": BLEU(tokenize="none", force=True), "chrf": CHRF()}
        predicted, gold = self.join(lines), [self._text[split][1]]
        return {k: round(m.corpus_score(predicted, gold).score, 2) for k, m in metrics.items()}
