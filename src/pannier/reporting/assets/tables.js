// Sorting, searching and filtering. The rows are already in the page, so it reads without this.

const FIRST_ROWS = 10;

function enliven(box) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...box.querySelectorAll("th")];
  const [search, item, status, more] = ["input", "select", "[role=status]", ".more"].map((part) =>
    box.querySelector(part),
  );
  let isExpanded = false;

  function matches(row) {
    const sentence = row.cells[0];
    const text = sentence.textContent.toLowerCase();
    const items = [...sentence.querySelectorAll("b")].map((name) => name.textContent);
    const words = search.value.toLowerCase().split(/\s+/);
    return words.every((word) => text.includes(word)) && (!item.selectedIndex || items.includes(item.value));
  }

  function show() {
    const matching = [...body.rows].filter(matches);
    const visible = new Set(isExpanded ? matching : matching.slice(0, FIRST_ROWS));
    for (const row of rows) row.hidden = !visible.has(row);
    status.textContent = matching.length ? `Showing ${visible.size} of ${matching.length}` : "Nothing matches";
    more.hidden = matching.length <= FIRST_ROWS;
    more.textContent = isExpanded ? "Show fewer" : `Show all ${matching.length}`;
  }

  function sortBy(heading) {
    const column = heading.cellIndex;
    const before = heading.getAttribute("aria-sort");
    const isAscending = before ? before === "descending" : column === 0;
    const value = (row) => Number(row.cells[column].dataset.value) * (isAscending ? 1 : -1);
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    body.append(...[...rows].sort((a, b) => value(a) - value(b)));
    show();
  }

  for (const heading of headings) heading.querySelector("button")?.addEventListener("click", () => sortBy(heading));
  search.addEventListener("input", show);
  item.addEventListener("change", show);
  more.addEventListener("click", () => {
    isExpanded = !isExpanded;
    show();
    if (!isExpanded) more.scrollIntoView({ block: "nearest" });
  });
  box.querySelector(".controls").hidden = false;
  show();
}

document.querySelectorAll(".patterns").forEach(enliven);
