"""Public data sets load with their published figures."""

import pytest

import pannier

FILES = [
    ("baskets/groceries.csv", {}, 9835, 169),
    ("baskets/BreadBasket_DMS.csv", {"ignore": "NONE"}, 9531, 94),
    ("baskets/Groceries_dataset.csv", {"transaction": ["Member_number", "Date"]}, 14963, 167),
    ("baskets/Market_Basket_Optimisation_padded.csv", {}, 7501, 119),
    ("baskets/online_retail.csv.gz", {"item": "StockCode"}, 25900, 4070),
    ("baskets/mushrooms.csv", {"layout": "records"}, 8124, 119),
    ("exclusive/tcga_laml.maf.gz", {}, 193, 1241),
    ("exclusive/tcga_luad_onehot.csv", {}, 502, 269),
    ("fimi/chess.dat.gz", {}, 3196, 75),
    ("fimi/connect.dat.gz", {}, 67557, 129),
    ("fimi/mushroom.dat.gz", {}, 8124, 119),
    ("fimi/retail.dat.gz", {}, 88162, 16470),
    ("fimi/T10I4D100K.dat.gz", {}, 100000, 870),
    ("uncertain/birdnet_jprf_2023.csv.gz", {"item": "common_name"}, 14092, 12),
    ("uncertain/chexnet_preds.csv.gz", {}, 22433, 14),
    ("uncertain/pami_colon2.txt", {}, 2, 24),
    ("uncertain/pami_colon3.txt", {}, 3, 7),
    ("uncertain/pami_paren.txt", {}, 10, 7),
    ("uncertain/spmf_contextUncertain_comments.txt", {}, 4, 5),
]


@pytest.mark.parametrize(("name", "options", "transactions", "items"), FILES)
def test_figures(real_data, name, options, transactions, items):
    data = pannier.read(real_data / name, **options)
    assert (len(data), len(data.items)) == (transactions, items)
    assert data.is_uncertain == name.startswith("uncertain")


@pytest.mark.parametrize("name", [name for name, options, *_ in FILES if set(options) - {"ignore"}])
def test_ambiguous_columns_are_not_guessed(real_data, name):
    with pytest.raises(pannier.InputError, match=r"--(item|transaction|layout records)"):
        pannier.read(real_data / name)


def test_the_lung_tumour_counts(real_data):
    items = pannier.read(real_data / "exclusive/tcga_luad_onehot.csv").to_long()["item"]
    assert ((items == "KRAS").sum(), (items == "EGFR").sum()) == (154, 57)
