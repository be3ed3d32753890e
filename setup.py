"""Finds the packages and installs the start-up hook. All other metadata is in pyproject.toml."""

import os

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HOOK = "onmt_studentforce.pth"


class BuildWithHook(build_py):
    """Puts the .pth file at the top of site-packages, where Python runs it."""

    def run(self) -> None:
        super().run()
        # An editable wheel takes nothing from build_lib: its root is install_lib.
        editable_root = self.get_finalized_command("install").install_lib
        root = editable_root if self.editable_mode else self.build_lib
        self.copy_file(HOOK, os.path.join(root, HOOK))


setup(
    packages=[
        *find_packages(include=["onmt_studentforce", "onmt_studentforce.*"]),
        *("onmt_studentforce.data_prep", "onmt_studentforce.recipes"),
    ],
    cmdclass={"build_py": BuildWithHook},
)
