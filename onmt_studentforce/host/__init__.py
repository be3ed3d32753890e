"""The only code that imports OpenNMT-py. `patches` lists every change that is made to it."""

import sys
import warnings

SUPPORTED_VERSION = "3.5.1"


def activate() -> bool:
    """Patch the imported OpenNMT-py, once. Returns whether it is a version that can be patched."""

    version = getattr(sys.modules["onmt"], "__version__", "of an unknown version")
    if version != SUPPORTED_VERSION:
        warnings.warn(
            f"onmt-studentforce is off: it needs OpenNMT-py {SUPPORTED_VERSION}, not {version}",
            stacklevel=1,
        )
        return False
    from onmt_studentforce.host import patches

    patches.install()
    return True


# With the host imported first, its hook cannot fire halfway through one of these modules.
import onmt  # noqa: E402, F401
