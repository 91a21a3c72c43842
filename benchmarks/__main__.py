"""Time pannier beside its peers, after checking that the answers agree. Prints Markdown tables."""

import argparse
import warnings
from pathlib import Path

from benchmarks import apart, context, findings, pairs, several, shapes, together, uncertain, using, whole
from benchmarks.workloads import Workloads

GROUPS = {
    "itemsets": together.itemsets,
    "fresh": together.fresh,
    "condensed": together.condensed,
    "rules": together.rules,
    "pairs": pairs.pairs,
    "top": together.top_rules,
    "queries": together.queries,
    "expected": uncertain.expected,
    "probability": uncertain.probability,
    "tail": uncertain.tail,
    "drmud": several.drmud,
    "disjunctive": several.disjunctive,
    "dissociation": apart.dissociation,
    "apart": apart.options,
    "chance": findings.chance,
    "discover": findings.discover,
    "compare": findings.compare,
    "holding": findings.holding,
    "context": context.context,
    "using": using.using,
    "process": whole.processes,
    "threads": shapes.threads,
    "shapes": shapes.shapes,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; all by default")
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that docs/performance.md describes"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    workloads = Workloads(arguments.data)
    for group in arguments.groups or GROUPS:
        GROUPS[group](workloads)


if __name__ == "__main__":
    main()
