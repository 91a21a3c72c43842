"""The report in the system's Chromium. The tests share one page, and each leaves it as it found it."""

import re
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
LONG = [f"ALARM CLOCK BAKELIKE WITH BELLS {colour}" for colour in ("GREEN", "RED")]
ARABIC = ["شاي", "سكر"]
GROUPS = [
    (NAMES[:2], 90),
    (NAMES[2:4], 60),
    ([NAMES[2], NAMES[4]], 50),
    (NAMES[5:], 45),
    (LONG, 80),
    (ARABIC, 40),
    (["cook’s tea", "ALL sorts"], 30),
]
DATA = [dict.fromkeys(names, 0.9) for names, repeats in GROUPS for _ in range(repeats)]
DRAWN = """() => [...document.querySelectorAll('figure')].every(
    (figure) => Math.abs(figure.querySelector('svg')?.getBoundingClientRect().width - figure.clientWidth) < 4
)"""
CLIPPED = """() => [...document.querySelectorAll('figure text')].filter((text) => {
    const [inner, outer] = [text, text.closest('figure')].map((each) => each.getBoundingClientRect());
    return inner.width && (inner.left < outer.left - 1 || inner.right > outer.right + 1);
}).map((text) => text.textContent)"""
PLACES = """(line, words) => words.map((word) => {
    const [range, text] = [document.createRange(), line.lastChild];
    range.setStart(text, text.data.indexOf(word));
    range.setEnd(text, text.data.indexOf(word) + word.length);
    return range.getBoundingClientRect().left;
})"""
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
    pannier.report(DATA, path, chance="independent")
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


def drawn_names(figure):
    """The texts of a chart, with wrapped lines joined again."""
    return figure.locator("text").evaluate_all(
        "(texts) => texts.map((text) => [...text.childNodes].map((line) => line.textContent).join(' '))"
    )


def test_every_chart_draws(page):
    figures = page.locator("figure").all()
    assert len(figures) == 5
    for figure in figures:
        assert figure.locator("svg .role-mark path").count() > 0


def test_awkward_names_show_as_text(page):
    assert set(NAMES) <= set(page.locator("#together-table td b").all_text_contents())
    assert set(NAMES) <= set(page.locator("#explorer option").all_text_contents())
    assert set(NAMES[:5]) <= set(drawn_names(page.locator("[data-chart=items]")))
    page.locator("[data-chart=items] .mark-rect path").nth(2).hover()
    expect(page.get_by_role("tooltip")).to_contain_text(NAMES[1])
    assert page.get_by_role("tooltip").bounding_box()["width"] < 400
    page.mouse.move(0, 0)
    expect(page.get_by_role("tooltip")).to_be_hidden()
    assert page.locator("img").count() == 0


def test_long_names_are_wrapped_and_not_cut(page):
    assert " + ".join(LONG) in drawn_names(page.locator("[data-chart=together]"))
    assert not [text for text in drawn_names(page.locator("main")) if "…" in text]


def test_a_heading_sorts_by_mouse_and_keyboard(page):
    table = page.locator("#together-table")
    cells, heading = table.locator("td:nth-child(2)"), table.get_by_role("button", name="Count")
    before = cells.all_text_contents()
    heading.click()
    assert cells.all_text_contents() == sorted(before, key=float, reverse=True)
    expect(table.locator("caption")).to_contain_text("highest “Count” first")
    heading.press("Enter")
    assert cells.all_text_contents() == sorted(before, key=float) != before
    table.get_by_role("button", name="Finding").click()
    assert cells.all_text_contents() == before
    expect(table.locator("caption")).to_contain_text("strongest first")


@pytest.mark.parametrize(
    ("words", "rows"), [("all", 1), ("COOK'S tea", 1), ("together", 0), ("bake", 0), ("bells", 1)]
)
def test_a_search_is_for_whole_words_of_items(page, words, rows):
    table = page.locator("#together-table")
    table.locator("input").fill(words)
    expect(visible_rows(table)).to_have_count(rows)
    table.locator("input").fill("")
    expect(visible_rows(table)).to_have_count(table.locator("tbody tr").count())


def test_any_item_can_be_looked_up(page):
    page.locator("#explorer select").select_option(label=NAMES[3])
    expect(page.locator("#explorer .together b")).to_have_text([NAMES[2]])
    expect(page.locator("#explorer .several li")).to_have_text([f"{NAMES[4]} beside {NAMES[2]}"])


def test_a_print_is_whole_and_names_its_search(page):
    table = page.locator("#together-table")
    table.locator("input").fill("tea")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 900})
    page.wait_for_function(DRAWN)
    expect(table.locator("caption")).to_contain_text(
        f"1 of {table.locator('tbody tr').count()} findings with the word “tea”"
    )
    expect(table.locator("thead")).to_have_css("display", "table-header-group")  # which repeats on each page
    assert page.evaluate(CLIPPED) == []
    page.emulate_media(media="screen")
    page.set_viewport_size(WIDE)
    table.locator("input").fill("")
    page.wait_for_function(DRAWN)


def test_text_stands_out_in_the_dark(page):
    page.emulate_media(color_scheme="dark")
    colours = page.locator("figure text").evaluate_all(
        "(texts) => texts.map((text) => getComputedStyle(text).fill)"
    )
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="light")
    assert max(map(int, re.findall(r"\d+", paper))) < 40
    assert min(int(level) for colour in colours for level in re.findall(r"\d+", colour)) > 150


@pytest.fixture
def phone(context):
    with context.browser.new_context(viewport=NARROW, has_touch=True, offline=True) as touchable:
        yield touchable.new_page()


def test_a_phone_cuts_nothing_off_and_a_tap_explains(page, phone):
    phone.goto(page.url)
    phone.wait_for_function(DRAWN)
    assert phone.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    assert phone.evaluate(OVERFLOWING) == []
    assert phone.evaluate(CLIPPED) == []
    cell = phone.locator("[data-chart=pairs] .mark-rect path").last
    cell.evaluate("(cell) => { cell.scrollIntoView(); return new Promise((go) => setTimeout(go, 200)) }")
    cell.tap()
    box = phone.get_by_role("tooltip").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= NARROW["width"]


def test_a_hidden_chart_waits_until_it_is_shown(page):
    figure = page.locator("[data-chart=pairs]")
    figure.evaluate("(figure) => { figure.hidden = true; return new Promise((go) => setTimeout(go, 100)) }")
    figure.evaluate("(figure) => { figure.hidden = false }")
    page.wait_for_function(DRAWN)
    expect(figure.locator("svg")).to_be_visible()


def test_a_saved_chart_fits_a_phone_and_its_arrow_points_on(phone, tmp_path):
    rules = pannier.association_rules(DATA, min_count=10, antecedent=[LONG[0], ARABIC[0]])
    plot.save(plot.rule_graph(rules), tmp_path / "chart.html")
    phone.goto((tmp_path / "chart.html").as_uri())
    phone.wait_for_function(DRAWN)
    assert phone.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    assert phone.evaluate(CLIPPED) == []
    assert {*LONG, *ARABIC} <= set(drawn_names(phone.locator("figure")))
    phone.locator(f"[aria-label^={ARABIC[0]}]").tap()
    lefts = phone.get_by_role("tooltip").locator("div").first.evaluate(PLACES, [ARABIC[0], "→", ARABIC[1]])
    assert lefts == sorted(lefts)
