// Sorting and searching. The tables are whole without this.

// Case, accents and the kind of apostrophe do not matter. Scripts without spaces have a word to a character.
function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/['’‘ʼ`]/g, "").toLowerCase();
  return plain.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{Extended_Pictographic}]|[\p{L}\p{N}]+/gu) ?? [];
}

function enliven(box) {
  const [search, body, shown, order] = ["input", "tbody", ".shown", ".order"].map((each) => box.querySelector(each));
  const [rows, headings] = [[...body.rows], [...box.querySelectorAll("th")]];
  const [whole, usual] = [shown.textContent, order.textContent];
  const names = rows.map((row) => new Set([...row.querySelectorAll("b")].flatMap((name) => wordsOf(name.textContent))));

  search.addEventListener("input", () => {
    const wanted = wordsOf(search.value);
    rows.forEach((row, at) => (row.hidden = !wanted.every((word) => names[at].has(word))));
    const left = rows.filter((row) => !row.hidden).length;
    shown.textContent = wanted.length ? `${left} of ${whole} with the word “${search.value.trim()}”` : whole;
  });

  function sortBy(heading) {
    const column = heading.cellIndex;
    const before = heading.getAttribute("aria-sort");
    const isAscending = before ? before === "descending" : column === 0;
    const value = (row) => Number(row.cells[column].dataset.value) * (isAscending ? 1 : -1);
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    body.append(...[...rows].sort((a, b) => value(a) - value(b)));
    const byFigure = `${isAscending ? "lowest" : "highest"} “${heading.textContent}” first`;
    order.textContent = column ? byFigure : isAscending ? usual : "weakest first";
  }
  for (const heading of headings) heading.querySelector("button").addEventListener("click", () => sortBy(heading));
  box.querySelector(".controls").hidden = false;
}

document.querySelectorAll(".patterns").forEach(enliven);
