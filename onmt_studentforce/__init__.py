"""Character-level transduction from little data: `train`, `fill`, `check` and more."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from onmt_studentforce.support.errors import InputError

if TYPE_CHECKING:
    from onmt_studentforce.commands.analyze import analyze
    from onmt_studentforce.commands.check import check
    from onmt_studentforce.commands.checking.suspects import Suspect
    from onmt_studentforce.commands.evaluate import evaluate
    from onmt_studentforce.commands.export import Export, export
    from onmt_studentforce.commands.fill import Completion, fill
    from onmt_studentforce.commands.inflector import Inflector
    from onmt_studentforce.commands.load import load
    from onmt_studentforce.commands.predict import predict
    from onmt_studentforce.commands.train import train
    from onmt_studentforce.model.analysis.analyzer import Analysis
    from onmt_studentforce.model.predictions import Prediction
    from onmt_studentforce.scoring.evaluation import Evaluation, compare
    from onmt_studentforce.web.publish import Publication, publish
    from onmt_studentforce.web.serve import serve

__all__ = [
    "Analysis",
    "Completion",
    "Evaluation",
    "Export",
    "Inflector",
    "InputError",
    "Prediction",
    "Publication",
    "Suspect",
    "analyze",
    "check",
    "compare",
    "evaluate",
    "export",
    "fill",
    "load",
    "predict",
    "publish",
    "serve",
    "train",
]
_MODULES = {
    "train": "commands.train",
    "analyze": "commands.analyze",
    "check": "commands.check",
    "Suspect": "commands.checking.suspects",
    **dict.fromkeys(["Completion", "fill"], "commands.fill"),
    "evaluate": "commands.evaluate",
    **dict.fromkeys(["Export", "export"], "commands.export"),
    "Inflector": "commands.inflector",
    "Prediction": "model.predictions",
    **dict.fromkeys(["Publication", "publish"], "web.publish"),
    "predict": "commands.predict",
    "serve": "web.serve",
    "load": "commands.load",
    "Analysis": "model.analysis.analyzer",
    **dict.fromkeys(["Evaluation", "compare"], "scoring.evaluation"),
}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, and much works without it."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
