"""Patches OpenNMT-py as soon as it has been imported.

`onmt_studentforce.pth` imports this module whenever Python starts, so it imports nothing that
Python has not loaded already. ONMT_STUDENTFORCE=off turns it off.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _Finder:
    """Finds `onmt` as Python would, and appends the patches to its loading."""

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        if name != "onmt" or os.environ.get("ONMT_STUDENTFORCE", "").lower() in ("off", "0"):
            return None
        others = (
            finder
            for finder in sys.meta_path
            if finder is not self and hasattr(finder, "find_spec")
        )
        spec = next(filter(None, (finder.find_spec(name, None) for finder in others)), None)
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

        spec.loader.exec_module = load_and_patch  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, _Finder())
