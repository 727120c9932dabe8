// An explorer keeps its charts, table and panel on one picked point, and on one set of points.

widgets[".explorer"] = async (explorer, data) => {
  const { points, views, criteria } = data;
  const find = (selector) => explorer.querySelector(selector);
  const address = addressOf(explorer);
  const limits = narrowing(find(".narrowing"), criteria, data.noun, address, narrow);
  const table = sortable(find(".points"), data.table);
  const markRow = pickable(explorer, table, pick);
  const overview = find(".overview .chart");
  const viewMenu = find(".view");
  const composition = find(".composition .chart");
  let redrawing;
  let kept = limits.kept();
  let current = points.findIndex((point) => point.label === address.get("row"));
  if (current < 0) current = data.selected;

  const drawOverview = () => draw(overview, overviewFigure(views[viewMenu.selectedIndex], kept, current));

  function drawOthers() {
    if (data.composition) draw(composition, compositionFigure(data.composition, current));
    if (data.history) draw(find(".history .chart"), historyFigure(data.history, points[current]));
  }

  function show() {
    markRow(current);
    showPoint(explorer, points[current]);
    return drawOverview();
  }

  function pick(position, source) {
    if (position === undefined) return;
    current = position;
    address.set("row", points[current].label);
    show();
    clearTimeout(redrawing); // so that a held key or a dragged slider is not kept waiting
    redrawing = setTimeout(drawOthers, 30);
    // On a narrow screen the panel is above the table, and not beside it.
    if (source === "table" && distanceFromScreen(find(".name")) > 0) find(".picked").scrollIntoView();
  }

  function narrow(hasNewPreference) {
    kept = limits.kept();
    showOnly(table, kept);
    const stays = !kept.length || (kept.includes(current) && !hasNewPreference);
    pick(stays ? current : limits.substitute(current, kept));
  }

  viewMenu.addEventListener("change", drawOverview);
  find(".download").addEventListener("click", () => downloadCsv(points[current].name, points[current].download));
  for (const button of explorer.querySelectorAll(".step")) {
    button.addEventListener("click", () => pick(neighbour(table, current, +button.value)));
  }
  // The arrow keys work from the start, and not only after a click.
  if (document.querySelectorAll(".explorer").length === 1) explorer.focus({ preventScroll: true });

  if (kept.length < points.length) showOnly(table, kept);
  await show();
  const pickOnChart = (position) => (explorer.focus({ preventScroll: true }), pick(position));
  pointAt(overview, pickOnChart, { alongLines: () => isParallel(views[viewMenu.selectedIndex]) });
  if (composition) pointAt(composition, pickOnChart, { acrossOnly: true });
  waiting.push({ element: explorer.lastElementChild.lastElementChild, run: drawOthers });
  overview.on("plotly_selected", (box) => {
    if (box?.range) setTimeout(limits.brush, 0, views[viewMenu.selectedIndex].brushes, box.range);
  });
};

// The reader's settings live after the # of the page's address, so a reload or a link keeps them.
function addressOf(explorer) {
  const place = [...document.querySelectorAll(".explorer")].indexOf(explorer);
  const key = (name) => (place ? `${name}~${place + 1}` : name);
  const settings = () => new URLSearchParams(location.hash.slice(1));
  return {
    get: (name) => settings().get(key(name)),
    set(name, value) {
      const changed = settings();
      value === null ? changed.delete(key(name)) : changed.set(key(name), value);
      history.replaceState(null, "", `#${changed}`);
    },
  };
}
