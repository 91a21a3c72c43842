"""Run by test_new_miner.py, on the copy of the package that has the toy miner."""

import subprocess
import sys
from pathlib import Path

from polars.testing import assert_frame_equal

import pannier
from pannier.analysis.advice import advise


def main():
    baskets = [["a"], ["a"], ["b"], ["b", "c"], ["a", "b", "c"], ["d"]]
    found = pannier.trios(baskets, min_count=2)
    assert pannier.to_text(found).rows() == [("a AND b AND c", 2)]
    for result in (found, found.clear()):
        for name in ("out.csv", "out.jsonl", "out.xlsx"):
            pannier.write(result, name)
            assert_frame_equal(pannier.read_result(name), result)
    assert pannier.evaluate(found, [["a", "c"], ["b"]]).rows() == [(["a", "b", "c"], 1)]
    assert pannier.supporting(found, baskets)["transaction"].to_list() == [3, 4]
    assert pannier.supporting(found, [{"a": 0.5, "b": 0.5, "c": 0.5}])["chance"].to_list() == [0.5]
    assert advise(pannier.trios, baskets, min_count=5).changes == {"min_count": 2}

    Path("baskets.txt").write_text("".join(",".join(basket) + "\n" for basket in baskets))
    assert "trios" in command("--help")
    assert "a AND b AND c,2" in command("trios baskets.txt --layout baskets --min-count 2 --plot chart.svg")
    assert "a, b, c apart" in Path("chart.svg").read_text(encoding="utf-8")


def command(line):
    return subprocess.check_output([sys.executable, "-m", "pannier", *line.split()], text=True)


if __name__ == "__main__":
    main()
