// Draw each chart as wide as its figure, and again when that changes.

const read = (id) => JSON.parse(document.getElementById(id).textContent);
const specs = read("charts");
const histograms = read("histograms");
const drawn = new Map();

function draw(figure) {
  const width = figure.clientWidth;
  if (!width) return; // hidden for now: Vega-Lite would take 0 for "as wide as its cells"
  const spec = structuredClone(specs[figure.dataset.chart]);
  Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  spec.config.axis.labelLimit = 0.33 * width;
  spec.config.title.limit = width - 12;
  // One drawing of a figure waits for the one before it.
  const view = Promise.resolve(drawn.get(figure)?.view).then((before) => {
    before?.finalize();
    return vegaEmbed(figure, spec, { actions: false, renderer: "svg" });
  });
  drawn.set(figure, { width, view });
}

const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) if (drawn.get(target)?.width !== target.clientWidth) draw(target);
});
document.querySelectorAll("[data-chart]").forEach((figure) => observer.observe(figure));

const choices = document.querySelectorAll("[data-histogram]");
for (const choice of choices) {
  choice.addEventListener("click", () => {
    const { title, subtitle, rows } = histograms[choice.dataset.histogram];
    const figure = document.querySelector("[data-chart=distribution]");
    Object.assign(specs.distribution, { title: { text: title, subtitle }, data: { values: rows } });
    for (const other of choices) other.setAttribute("aria-pressed", other === choice);
    draw(figure);
    figure.scrollIntoView({ block: "nearest" });
  });
}
