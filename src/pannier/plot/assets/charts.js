// Draw each chart as wide as its figure, and again when that changes.
const specs = JSON.parse(document.getElementById("charts").textContent);
const drawn = new Map();
const MARGIN = 8;

// Vega's own tooltip can leave a narrow screen, and ignores a tap.
const tooltip = Object.assign(document.createElement("div"), { id: "tooltip", role: "tooltip", dir: "ltr", hidden: true });
document.body.append(tooltip);

function explain(event, fields) {
  tooltip.hidden = !fields;
  if (!fields) return;
  const lines = Object.entries(typeof fields === "object" ? fields : { "": fields }).map(([name, value]) => {
    const line = document.createElement("div");
    line.append(Object.assign(document.createElement("span"), { textContent: `${name} ` }), String(value));
    return line;
  });
  tooltip.replaceChildren(...lines);
  const { width, height } = tooltip.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const below = event.clientY + 2 * MARGIN;
  tooltip.style.left = `${Math.max(MARGIN, Math.min(event.clientX + MARGIN, clientWidth - width - MARGIN))}px`;
  tooltip.style.top = `${below + height < clientHeight ? below : Math.max(MARGIN, event.clientY - height - MARGIN)}px`;
}
for (const name of ["scroll", "pointerdown"]) addEventListener(name, () => (tooltip.hidden = true), true);

function draw(figure) {
  const width = figure.clientWidth;
  if (!width) return; // hidden for now: Vega-Lite would take 0 for "as wide as its cells"
  const spec = structuredClone(specs[figure.dataset.chart]);
  if (spec.layer || spec.mark) Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  spec.background = "transparent";
  if (spec.config?.title) spec.config.title.limit = width - 12;
  const options = { actions: false, renderer: "svg", tooltip: (_, event, item, fields) => explain(event, fields) };
  // One drawing of a figure waits for the one before it.
  const embedded = Promise.resolve(drawn.get(figure)?.embedded).then(async (before) => {
    before?.finalize();
    const result = await vegaEmbed(figure, spec, options);
    result.view.addEventListener("click", (event, item) => explain(event, item?.tooltip));
    return result;
  });
  drawn.set(figure, { width, embedded });
}

const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) if (drawn.get(target)?.width !== target.clientWidth) draw(target);
});
document.querySelectorAll("[data-chart]").forEach((figure) => observer.observe(figure));
