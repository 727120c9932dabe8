function span(className, text = "") {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

function showParts(list, parts) {
  const ranged = parts.some((part) => part.length > 3);
  const ends = parts.flatMap(([, value, , low, high]) => [value ?? 0, low ?? 0, high ?? 0]);
  // A range may cross zero, so with ranges the bars of short positions point left.
  const least = ranged ? Math.min(0, ...ends) : 0;
  const width = Math.max(0, ...(ranged ? ends : ends.map(Math.abs))) - least || 1;
  function stretch(className, from, to) {
    const mark = span(className);
    mark.style.left = `${(100 * (Math.min(from, to) - least)) / width}%`;
    mark.style.width = `${(100 * Math.abs(to - from)) / width}%`;
    return mark;
  }
  list.classList.toggle("ranged", ranged);
  list.replaceChildren(...parts.flatMap(([name, value, text, low, high, range]) => {
    const track = span("track");
    track.append(stretch(value < 0 ? "bar negative" : "bar", 0, ranged ? value : Math.abs(value ?? 0)));
    if (ranged) track.append(stretch("whisker", low, high));
    return [span("part", name), track, span("amount", text), ...(ranged ? [span("range", range)] : [])];
  }));
}

function restyleLast(chart, values) {
  const wrapped = Object.entries(values).map(([key, value]) => [key, [value]]);
  Plotly.restyle(chart, Object.fromEntries(wrapped), chart.data.length - 1);
}

// Calls `show` with the position of the row that is picked, and returns a way to pick one.
function pickableRows(block, show) {
  const rows = [...block.querySelectorAll(".points tbody tr")];
  let current = null;
  function pick(position) {
    if (position === current || !rows[position]) return;
    current = position;
    rows.forEach((row, i) => row.classList.toggle("selected", i === position));
    show(position);
  }
  rows.forEach((row, position) => {
    row.tabIndex = 0;
    row.addEventListener("click", () => pick(position));
    row.addEventListener("focus", () => pick(position));
  });
  return (position) => {
    pick(position);
    const list = block.querySelector(".points .scroll");
    if (rows[position]) list.scrollTop = rows[position].offsetTop - list.clientHeight / 2;
  };
}

widgets[".explorer"] = async (explorer, { points, selected }) => {
  for (const chart of explorer.querySelectorAll(".chart")) await draw(chart, await dataOf(chart));
  const overview = explorer.querySelector(".overview .chart");
  const history = explorer.querySelector(".history .chart");

  const pick = pickableRows(explorer, (position) => {
    const point = points[position];
    explorer.querySelector(".name").textContent = point.name;
    explorer.querySelectorAll(".picked td:nth-child(2)").forEach((cell, i) => {
      cell.textContent = point.scores[i];
    });
    showParts(explorer.querySelector(".parts"), point.parts);
    explorer.querySelector(".remark").textContent = point.remark ?? "";
    restyleLast(overview, point.highlight);
    if (history) restyleLast(history, { y: point.curve });
  });

  // Deferred, because redrawing a 3-D scene inside its own click handler clicks it again.
  overview.on("plotly_click", (event) => setTimeout(pick, 0, event.points[0].customdata));
  pick(selected);
};
