import re
import struct
from xml.etree import ElementTree

import pytest
import vl_convert

import pannier
from pannier import InputError, plot
from pannier.plot.vega import cached_bundle

NAMES = ["</script>", "<img onerror=x>", "a.b[0]", 'it\'s "so"', "constructor", "back\\slash"]
BASKETS = [NAMES[:4], NAMES[:3], NAMES[3:], NAMES[4:]]
CHARTS = {
    "items": lambda: plot.item_frequencies(BASKETS),
    "pairs": lambda: plot.pair_heatmap(BASKETS),
    "graph": lambda: plot.rule_graph(pannier.association_rules(BASKETS, min_count=1, max_size=2), top=30),
}


@pytest.mark.parametrize("name", CHARTS)
def test_an_svg_shows_awkward_names_as_they_are(name, tmp_path):
    plot.save(CHARTS[name](), tmp_path / "chart.svg")
    labels = ElementTree.parse(tmp_path / "chart.svg").iterfind(".//{*}text")
    texts = [" ".join(label.itertext()) for label in labels]
    assert set(NAMES) <= {re.sub(r"^\d\. ", "", text) for text in texts}


def test_a_png_has_two_pixels_to_a_point(tmp_path):
    chart = CHARTS["items"]()
    plot.save(chart, tmp_path / "chart.PNG")
    content = (tmp_path / "chart.PNG").read_bytes()
    assert content.startswith(b"\x89PNG")
    assert 2 * chart.width < struct.unpack(">I", content[16:20])[0] < 3 * chart.width


def test_a_page_holds_its_scripts_and_no_markup_from_the_data(tmp_path):
    plot.save(plot.count_distribution(BASKETS, NAMES[:2]), tmp_path / "chart.html")
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert "<title>&lt;/script&gt; + &lt;img onerror=x&gt;</title>" in page
    assert page.count("</script>") == page.count("<script") == 3
    assert "<script src" not in page


@pytest.mark.parametrize(
    ("name", "message"),
    [("chart.pdf", "must end in .png, .svg or .html"), ("no/chart.svg", "does not exist")],
)
def test_a_bad_path_is_refused(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plot.save(CHARTS["items"](), tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_result_is_not_a_chart(tmp_path):
    with pytest.raises(InputError, match="chart_of makes one"):
        plot.save(pannier.frequent_itemsets(BASKETS, min_count=1), tmp_path / "chart.svg")


def test_vega_is_bundled_once_wherever_a_folder_takes_it(tmp_path, monkeypatch):
    bundles = iter(["first\r\né", "second", "third"])
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda vl_version: next(bundles))
    (tmp_path / "file").touch()
    blocked, free = tmp_path / "file" / "cache", tmp_path / "cache"
    assert [cached_bundle([blocked, free]) for _ in range(2)] == ["first\r\né"] * 2
    assert cached_bundle([blocked]) == "second"
    (kept,) = free.iterdir()
    kept.write_bytes(b"")
    assert cached_bundle([free]) == kept.read_text() == "third"
