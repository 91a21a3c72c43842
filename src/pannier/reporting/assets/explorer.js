// Look up one item.
const items = JSON.parse(document.getElementById("partners").textContent);
const section = document.getElementById("explorer");
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

function line(kind, [name, first, second]) {
  const [entry, remark] = [element("li", ""), element("small", "")];
  if (kind === "several") remark.append("beside ", element("bdi", first));
  else remark.append(`${first} together, ${second} by chance`);
  entry.append(element("b", name), " ", remark);
  return entry;
}

function show(item) {
  section.querySelector("[role=status]").replaceChildren(element("b", item.name), ` is in ${item.count} transactions.`);
  for (const kind of ["together", "several", "apart"]) {
    const lines = item[kind].map((partner) => line(kind, partner));
    section.querySelector(`.${kind} ul`).replaceChildren(...(lines.length ? lines : [element("li", "Nothing stands out.")]));
  }
}

if (section) {
  const choice = section.querySelector("select");
  const leading = document.querySelector(".highlights b")?.textContent;
  choice.selectedIndex = Math.max(0, items.findIndex((item) => item.name === leading));
  choice.addEventListener("change", () => show(items[choice.selectedIndex]));
  show(items[choice.selectedIndex]);
  section.hidden = false;
}
