"""The tests of chance, `discover`, `compare` and the probability of a rule."""

import multiprocessing
from functools import partial

import numpy as np
import polars as pl

import pannier
from benchmarks.harness import against, alone, best_times, duration, growth, heading, row, timed

TIME_OUT = 15


def chance(workloads):
    certain = workloads.online_retail
    uncertain, cases = pannier.datasets.with_probabilities(certain), {}
    for miner in (pannier.exclusive_pairs, pannier.cooccurring_pairs):
        matched = partial(miner, certain, min_count=20)
        cases[f"{miner.__name__}: matched against sizes"] = matched, partial(matched, chance="sizes")
        cases[f"{miner.__name__}: uncertain against certain"] = (
            partial(miner, uncertain, min_count=20),
            matched,
        )
    against("All pairs of Online Retail at count 20", cases, as_cost=True)
    alone(
        "Groups and single rules",
        {
            "Groceries, exclusive_groups": partial(
                pannier.exclusive_groups, workloads.groceries, min_count=50
            ),
            "Groceries, add_significance": partial(
                pannier.add_significance,
                pannier.association_rules(workloads.groceries, min_count=10),
                workloads.groceries,
            ),
        },
    )


def _kingfisher(baskets, items, answer):
    from kingfisher_bnb import find_rules_from_data

    answer.send(None)
    answer.send(timed(partial(find_rules_from_data, baskets, items, q=60, l_max=3, t_type=3))[0])


def _kingfisher_seconds(data):
    """In a process of its own, which can be stopped. None after the time-out."""
    baskets = [each.tolist() for each in np.split(data.rows.items, data.rows.offsets[1:-1])]
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_kingfisher, args=(baskets, len(data.catalog) - 1, theirs))
    process.start()
    theirs.close()
    ours.recv()
    seconds = ours.recv() if ours.poll(TIME_OUT) else None
    process.kill()
    return seconds


def discover(workloads):
    heading(
        "discover, against Kingfisher's top 60 of length 3", "Workload", "pannier", "kingfisher-bnb", "Ratio"
    )
    files = {"Groceries": workloads.groceries, "Online Retail": workloads.online_retail}
    files |= {
        name: workloads[name].certain for name in ("chess", "mushroom", "connect", "retail", "T10I4D100K")
    }
    for name, data in files.items():
        (mine,), theirs = best_times(partial(pannier.discover, data)), _kingfisher_seconds(data)
        over, seconds = ("", theirs) if theirs else ("over ", TIME_OUT)
        row(name, duration(mine), over + duration(seconds), f"{over}{seconds / mine:,.1f}×")
    growth(
        "discover on Quest baskets",
        1_000_000,
        lambda size: partial(pannier.discover, pannier.datasets.generate_baskets(size)),
    )


def compare(workloads):
    import pysubgroup
    from divexplorer import divexplorer

    path = workloads.folder / "baskets/mushrooms.csv"
    ours, frame = (
        partial(pannier.compare, pannier.read(path, layout="records", keep="type"), by="type", max_size=3),
        pl.read_csv(path).to_pandas(),
    )
    columns = [name for name in frame if name != "type"]
    target, selectors = (
        pysubgroup.BinaryTarget("type", "p"),
        pysubgroup.create_selectors(frame, ignore=["type"]),
    )
    task = pysubgroup.SubgroupDiscoveryTask(frame, target, selectors, pysubgroup.WRAccQF(), 20, depth=3)
    searches = {
        "Apriori": pysubgroup.Apriori(),
        "DFS": pysubgroup.DFS(),
        "SimpleDFS": pysubgroup.SimpleDFS(),
    }
    cases = {
        f"pysubgroup's {name}: the top 20 by WRAcc, untested": (ours, partial(search.execute, task))
        for name, search in searches.items()
    }
    # DivExplorer's search takes a depth, but its class does not pass one on.
    divexplorer.fpgrowth_cm = partial(divexplorer.fpgrowth_cm, max_len=3)
    explorer = divexplorer.DivergenceExplorer(frame.assign(poisonous=(frame["type"] == "p").astype(int)))
    for support in (0.05, 0.003):  # pannier goes down to about the second
        explore = partial(explorer.get_pattern_divergence, support, ["poisonous"], attributes=columns)
        cases[f"DivExplorer at support {support}"] = ours, explore
    against("The mushrooms by type, to three items", cases)


def _simulated(rules, data):
    """Fifty worlds, which stand for a thousand at a twentieth of the time."""
    return [pannier.evaluate(rules, pannier.sample_world(data, seed=seed)) for seed in range(50)]


def holding(workloads):
    retail, chexnet = workloads["retail"].uncertain, workloads.chexnet
    heading(
        "add_probability", "Workload", "Rules", "pannier", "Cost against evaluate", "Against 1,000 worlds"
    )
    for name, data, rules in (
        (
            "CheXNet's pair rules",
            chexnet,
            pannier.association_rules(chexnet, min_count=2, min_confidence=0.05, max_size=2),
        ),
        (
            "uncertain retail",
            retail,
            pannier.association_rules(retail, min_count=10, min_confidence=0.3, top=10_000),
        ),
    ):
        thresholds = {"min_count": rules["count"].median(), "min_confidence": rules["confidence"].median()}
        mine, plain = best_times(
            partial(pannier.add_probability, rules, data, **thresholds),
            partial(pannier.evaluate, rules, data),
        )
        worlds = 20 * timed(partial(_simulated, rules, data))[0]
        row(name, len(rules), duration(mine), f"{mine / plain:.1f}×", f"{worlds / mine:,.0f}×")

    def on_scores(size):
        data = pannier.Transactions.from_matrix(np.random.default_rng(0).random((size, 12)) ** 2)
        rules = pannier.association_rules(data, min_support=0.1, min_confidence=0, max_size=2)
        return partial(pannier.add_probability, rules, data, min_support=1 / 9, min_confidence=1 / 3)

    growth("add_probability on dense scores", 500_000, on_scores)
