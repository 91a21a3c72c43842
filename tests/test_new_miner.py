"""A new miner takes its own file and the three edits that CONTRIBUTING.md lists."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pannier

TOY = Path(__file__).parent / "toy_miner"
EDITS = {
    "__init__.py": "lazy from .mining.trios import trios as trios",
    "model/results.py": """
TRIOS = Kind(
    "trios",
    {"trio": ITEMSET},
    lambda row: Pattern("apart", [], [[item] for item in row["trio"]], needed=2),
    "pannier.mining.trios:measure",
    counts=("clash_count",),
)""",
    "cli/mining.py": """
@_miner(options("min_support min_count"), "pannier trios shop.csv --min-support 5%")
def trios(**settings):
    "Three items that seldom meet."
    _mine("trios", "trio", settings)""",
}


def test_three_edits_are_enough(tmp_path):
    package = shutil.copytree(
        Path(pannier.__file__).parent, tmp_path / "pannier", ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copy(TOY / "trios.py", package / "mining")
    for name, addition in EDITS.items():
        with (package / name).open("a", encoding="utf-8") as file:
            file.write(addition + "\n")
    # The copy is neither compiled nor counted in the coverage.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("COV")}
    environment |= {"PYTHONPATH": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, TOY / "trial.py"], cwd=tmp_path, env=environment, check=True)
