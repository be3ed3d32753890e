"""`studentforce evaluate`."""

import json
from argparse import Namespace
from dataclasses import fields
from typing import Any

from onmt_studentforce.cli import notify
from onmt_studentforce.cli.parser import reading_options
from onmt_studentforce.commands.evaluate import evaluate
from onmt_studentforce.scoring.evaluation import Evaluation, compare
from onmt_studentforce.scoring.metrics import Scores


def run(options: Namespace) -> None:
    """`studentforce evaluate`: score predictions against a gold table."""
    names = list(filter(None, (options.predicted, options.other)))
    results = [
        evaluate(
            options.gold,
            name,
            given=options.given,
            tokens=options.tokens,
            **reading_options(options),
        )
        for name in names
    ]
    for note in dict.fromkeys(note for result in results for note in result.notes):
        notify(note)
    comparison = compare(*results) if options.other else None
    if options.json:
        report = _as_json(results[0], options.by_tag)
        if comparison:
            report |= {"other": _as_json(results[1], options.by_tag), **comparison._asdict()}
        print(json.dumps(report))
        return
    for name, result in zip(names, results, strict=True):
        if comparison:
            print(f"{name}:")
        _print(result, options.by_tag)
    if comparison:
        print(f"Only {names[0]} is right on {comparison.only_first} words, and only ", end="")
        print(f"{names[1]} on {comparison.only_second}.")
        print(f"McNemar's exact test: p = {comparison.p_value:.3g}")


def _as_json(result: Evaluation, by_tag: bool) -> dict[str, Any]:
    report = {field.name: getattr(result, field.name) for field in fields(Scores)}
    for name in "phone_error_rate", "morph_f1", "among_first":
        if getattr(result, name) is not None:
            report[name] = getattr(result, name)
    if by_tag:
        report["by_tag"] = {tag: {"errors": errors, "count": n} for tag, errors, n in result.by_tag}
    return report


def _print(result: Evaluation, all_tags: bool) -> None:
    what = "first lemma" if result.among_first else "accuracy"
    print(f"{what:<25} {result.accuracy:.2f}% of {result.count} words")
    for n, share in (result.among_first or {}).items():
        print(f"{f'analysis in the first {n}':<25} {share:.2f}%")
    if result.morph_f1 is not None:
        print(f"morph F1                  {result.morph_f1:.2f}%")
    print(f"edit distance             {result.edit_distance:.3f}")
    print(f"normalized edit distance  {result.normalized_edit_distance:.3f}")
    if result.phone_error_rate is not None:
        print(f"phone error rate          {result.phone_error_rate:.2f}%")
    print(f"loop rate                 {result.loop_rate:.2f}%")
    tags = result.by_tag if all_tags else [tag for tag in result.by_tag[:5] if tag.errors]
    if tags:
        print("errors by tag")
    for tag, errors, rows in tags:
        print(f"  {tag:<23} {errors} of {rows} ({errors / rows:.0%})")
