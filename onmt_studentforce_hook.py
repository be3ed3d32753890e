"""Patches OpenNMT-py as soon as it has been imported.

`onmt_studentforce.pth` imports this module whenever Python starts, so it imports nothing that
Python has not loaded already. ONMT_STUDENTFORCE=off turns it off.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


_CONVERTER = "ctranslate2.converters.opennmt_py"  # Its own command never imports `onmt`.


def _guard(converter: "ModuleType") -> None:
    """Make CTranslate2 refuse a model whose counter it would drop in silence."""
    check = converter.check_opt

    def check_opt(opt: object, *arguments: object, **keywords: object) -> None:
        from onmt_studentforce.config.options import check_convertible

        check(opt, *arguments, **keywords)
        check_convertible(vars(opt))

    vars(converter)["check_opt"] = check_opt


class _Finder:
    """Finds a module as Python would, and appends the patches to its loading."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        if name not in ("onmt", _CONVERTER) or os.environ.get("ONMT_STUDENTFORCE", "").lower() in (
            "off",
            "0",
        ):
            return None
        others = (
            finder
            for finder in sys.meta_path
            if finder is not self and hasattr(finder, "find_spec")
        )
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        if spec is None or spec.loader is None or spec.origin is None:
            return spec
        load = spec.loader.exec_module

        def load_and_patch(module: "ModuleType") -> None:
            import warnings

            with warnings.catch_warnings():  # Or a current torch opens each log with a dozen.
                warnings.filterwarnings("ignore", "`torch.cuda.amp", FutureWarning)
                load(module)
                if module.__name__ == "onmt":
                    from onmt_studentforce.host import activate

                    activate()
                elif module.__name__ == _CONVERTER:
                    _guard(module)

        spec.loader.exec_module = load_and_patch  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, _Finder())
