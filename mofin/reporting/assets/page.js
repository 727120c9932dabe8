"use strict";

const dataOf = (element) => JSON.parse(element.querySelector(":scope > script").textContent);

function draw(chart) {
  const { data, layout } = dataOf(chart);
  // An explicit list of buttons: none of them sends the figure anywhere.
  const spatial = layout.scene ? ["resetCameraDefault3d"] : ["zoom2d", "pan2d", "resetScale2d"];
  const modeBarButtons = [["toImage", ...spatial]];
  return Plotly.newPlot(chart, data, layout, { responsive: true, displaylogo: false, modeBarButtons });
}

function span(className, text = "") {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

function showParts(list, parts) {
  const widest = Math.max(...parts.map(([, value]) => Math.abs(value ?? 0)));
  list.replaceChildren(...parts.flatMap(([name, value, text]) => {
    const bar = span(value < 0 ? "bar negative" : "bar");
    bar.style.width = `${(100 * Math.abs(value ?? 0)) / (widest || 1)}%`;
    return [span("part", name), bar, span("amount", text)];
  }));
}

function restyleLast(chart, values) {
  const wrapped = Object.entries(values).map(([key, value]) => [key, [value]]);
  Plotly.restyle(chart, Object.fromEntries(wrapped), chart.data.length - 1);
}

function explore(explorer) {
  const { points, selected } = dataOf(explorer);
  const overview = explorer.querySelector(".overview .chart");
  const history = explorer.querySelector(".history .chart");
  const rows = [...explorer.querySelectorAll(".points tbody tr")];
  let current = null;

  function pick(position) {
    if (position === current || !points[position]) return;
    const point = points[position];
    current = position;
    explorer.querySelector(".name").textContent = point.name;
    explorer.querySelectorAll(".picked td:nth-child(2)").forEach((cell, i) => {
      cell.textContent = point.scores[i];
    });
    showParts(explorer.querySelector(".parts"), point.parts);
    rows.forEach((row, i) => row.classList.toggle("selected", i === position));
    restyleLast(overview, point.highlight);
    if (history) restyleLast(history, { y: point.curve });
  }

  // Deferred, because redrawing a 3-D scene inside its own click handler clicks it again.
  overview.on("plotly_click", (event) => setTimeout(pick, 0, event.points[0].customdata));
  rows.forEach((row, position) => {
    row.tabIndex = 0;
    row.addEventListener("click", () => pick(position));
    row.addEventListener("focus", () => pick(position));
  });
  pick(selected);
}

Promise.all([...document.querySelectorAll(".chart")].map(draw)).then(() => {
  document.querySelectorAll(".explorer").forEach(explore);
  document.body.dataset.ready = "true";
});
