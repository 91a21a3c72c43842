"""Compile the kernels into a wheel. PANNIER_LEVELS is "host" (the default), "all", "none" or some names."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Kernels(BuildHookInterface):
    """If they cannot be compiled the wheel is still built, and `pannier doctor` gives the cause."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = Path(tempfile.mkdtemp())
        levels = os.environ.get("PANNIER_LEVELS", "host")
        if version == "editable" or levels == "none":
            return
        try:
            build_data["dependencies"] += self._compile(levels)
            build_data |= {"pure_python": False, "infer_tag": True}
        except Exception as error:
            shutil.rmtree(self.folder)
            self.folder.mkdir()
            (self.folder / "failure.txt").write_text(f"{type(error).__name__}: {error}", "utf-8")
            self.app.display_warning(
                f"pannier's kernels could not be built, and will compile on first use: {error}"
            )
        build_data["force_include"][str(self.folder)] = "pannier/kernels/shipped"

    def _compile(self, levels: str) -> list[str]:
        """Return the versions of the compiler, which are the only ones that can load its code."""
        sys.path.insert(0, os.path.join(self.root, "src"))
        import llvmlite
        import numba

        from pannier.kernels.runtime.build import LEVELS, build

        for level in LEVELS if levels == "all" else levels.replace(",", " ").split():
            self.app.display_info(f"Compiling pannier's kernels for: {level}")
            build(self.folder / level, level, os.process_cpu_count() or 1)
        return [f"numba=={numba.__version__}", f"llvmlite=={llvmlite.__version__}"]

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.folder)
