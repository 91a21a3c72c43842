"""The report in the system's Chromium. The tests share one page, and each leaves it as it found it."""

import shutil

import pytest

import pannier
from pannier import plot

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WIDE, NARROW = {"width": 1200, "height": 900}, {"width": 360, "height": 700}
NAMES = [
    "</script>",
    "<img src=x onerror=x>",
    "a.b[0]",
    'it\'s "so"',
    "constructor",
    "<!--",
    "{{ 7*7 }}",
    "a  \\b",
]
GROUPS = [
    (NAMES[:2], 70),
    (NAMES[2:4], 25),
    ([NAMES[2], NAMES[4]], 20),
    (NAMES[5:], 15),
    (["tea", "milk"], 6),
]
DATA = [dict.fromkeys(names, 0.9) for names, repeats in GROUPS for _ in range(repeats)]
DRAWN = """() => [...document.querySelectorAll('figure')].every(
    (figure) => Math.abs(figure.querySelector('svg')?.getBoundingClientRect().width - figure.clientWidth) < 4
)"""
CLIPPED = """() => [...document.querySelectorAll('figure text')].filter((text) => {
    const [inner, outer] = [text, text.closest('figure')].map((each) => each.getBoundingClientRect());
    return inner.width && (inner.left < outer.left - 1 || inner.right > outer.right + 1);
}).map((text) => text.textContent)"""
OVERFLOWING = """() => [...document.querySelectorAll('th, td')]
    .filter((cell) => cell.scrollWidth > cell.clientWidth + 1).map((cell) => cell.textContent)"""


@pytest.fixture(scope="module")
def trouble():
    """Errors, warnings, dialogs, and requests for anything but a page."""
    return []


@pytest.fixture(scope="module")
def context(trouble):
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        context = browser.new_context(viewport=WIDE, offline=True)
        context.on("console", lambda message: trouble.append(message.text))
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda asked: asked.is_navigation_request() or trouble.append(asked.url))
        yield context
        browser.close()


@pytest.fixture(scope="module")
def shared_page(context, tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "report.html"
    pannier.report(DATA, path)
    page = context.new_page()
    page.goto(path.as_uri())
    page.wait_for_function(DRAWN)
    return page


@pytest.fixture
def page(shared_page, trouble):
    yield shared_page
    seen = trouble.copy()
    trouble.clear()
    assert seen == []


def visible_rows(table):
    return table.locator("tbody tr:visible")


def test_every_chart_draws(page):
    figures = page.locator("figure").all()
    assert len(figures) == 8
    for figure in figures:
        assert figure.locator("svg .role-mark path").count() > 0
    assert "or: any of these" in page.locator("[data-chart=several-graph]").text_content()


def test_awkward_names_show_as_text(page):
    for place in (
        "#together-table td b",
        "#together-table option",
        "[data-chart=items] text",
        "[data-chart=pairs] text",
    ):
        assert set(NAMES) <= set(page.locator(place).all_text_contents()), place
    page.locator("[data-chart=items] .mark-rect path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(NAMES[0])
    page.locator("[data-chart=items] .mark-rect path").nth(1).hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(NAMES[1])
    page.mouse.move(0, 0)
    assert page.locator("img").count() == 0


def test_a_heading_sorts_by_mouse_and_keyboard(page):
    table = page.locator("#together-table")
    cells, heading = table.locator("td:nth-child(2)"), table.get_by_role("button", name="Count")
    before = cells.all_text_contents()
    heading.click()
    assert cells.all_text_contents() == sorted(before, key=float, reverse=True)
    heading.press("Enter")
    assert cells.all_text_contents() == sorted(before, key=float) != sorted(before)
    expect(table.locator("th[aria-sort=ascending]")).to_have_text("Count")
    table.get_by_role("button", name="best first").click()
    assert cells.all_text_contents() == before


def test_searching_and_filtering_narrow_the_rows(page):
    table = page.locator("#together-table")
    table.locator("input").fill("TEA milk")
    assert visible_rows(table).locator("b").all_text_contents() in (
        ["milk", "tea", "tea", "milk"],
        ["tea", "milk", "milk", "tea"],
    )
    table.locator("select").select_option(NAMES[0])
    expect(table.get_by_role("status")).to_have_text("Nothing matches")
    table.locator("input").fill("")
    for name in NAMES:
        table.locator("select").select_option(value=name)
        sentences = visible_rows(table).all_text_contents()
        assert sentences
        assert all(name in sentence for sentence in sentences)
    table.locator("select").select_option(index=0)
    expect(visible_rows(table)).to_have_count(10)


def test_a_long_table_unfolds(page):
    table = page.locator("#together-table")
    total = table.locator("tbody tr").count()
    table.get_by_role("button", name=f"Show all {total}").click()
    expect(visible_rows(table)).to_have_count(total)
    table.get_by_role("button", name="Show fewer").click()
    expect(table.get_by_role("status")).to_have_text(f"Showing 10 of {total}")


def test_choosing_an_itemset_draws_its_distribution(page):
    title = page.locator("[data-chart=distribution] .role-title-text")
    page.get_by_label("Draw the distribution of milk + tea").click()
    expect(title).to_have_text("milk + tea")
    page.locator("[data-histogram]").first.click()
    expect(title).to_have_text(" + ".join(NAMES[:2]))
    expect(page.locator("[data-chart=distribution]")).to_contain_text("← threshold")


def test_a_narrow_screen_cuts_nothing_off(page):
    page.set_viewport_size(NARROW)
    page.wait_for_function(DRAWN)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate(CLIPPED) == []
    page.set_viewport_size(WIDE)
    page.wait_for_function(DRAWN)


def test_a_hidden_chart_waits_until_it_is_shown(page):
    figure = page.locator("[data-chart=pairs]")
    figure.evaluate("(figure) => { figure.hidden = true; return new Promise((go) => setTimeout(go, 100)) }")
    figure.evaluate("(figure) => { figure.hidden = false }")
    page.wait_for_function(DRAWN)
    expect(figure.locator("svg")).to_be_visible()


def test_a_saved_chart_draws(page, context, tmp_path):
    plot.save(plot.item_frequencies(DATA), tmp_path / "chart.html")
    with context.new_page() as other:
        other.goto((tmp_path / "chart.html").as_uri())
        expect(other.locator("svg .mark-rect path")).to_have_count(len(NAMES) + 2)
        assert set(NAMES) <= set(other.locator("svg text").all_text_contents())
