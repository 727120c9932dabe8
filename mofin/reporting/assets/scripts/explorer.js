// An explorer keeps its charts, table and panel on one picked point, and on one set of points.

widgets[".explorer"] = async (explorer, data) => {
  const { points, views, criteria } = data;
  const find = (selector) => explorer.querySelector(selector);
  const explorers = [...document.querySelectorAll(".explorer")];
  const address = addressOf(explorers.indexOf(explorer));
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
  viewMenu.selectedIndex = Math.max(0, views.findIndex(({ name }) => name === address.get("view")));

  const view = () => views[viewMenu.selectedIndex];
  const drawOverview = () => draw(overview, overviewFigure(view(), kept, current));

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

  function pickOnChart(position) {
    explorer.focus({ preventScroll: true }); // so that the arrow keys go on from there
    pick(position);
  }

  function narrow(hasPreference) {
    kept = limits.kept();
    if (hasPreference) table.order([]); // the best fit stands first, in place of the reader's sort
    showOnly(table, kept);
    const stays = !kept.length || (kept.includes(current) && !hasPreference);
    pick(stays ? current : limits.substitute(current, kept));
  }

  viewMenu.addEventListener("change", () => {
    address.set("view", view().name);
    drawOverview();
  });
  find(".download").addEventListener("click", () => downloadCsv(points[current].name, points[current].download));
  for (const button of explorer.querySelectorAll(".step")) {
    button.addEventListener("click", () => pick(neighbour(table, current, +button.value)));
  }
  // The arrow keys work from the start, and not only after a click.
  if (explorers.length === 1) explorer.focus({ preventScroll: true });

  showOnly(table, kept);
  await show();
  pointAt(overview, pickOnChart, { alongLines: () => isParallel(view()) });
  if (composition) pointAt(composition, pickOnChart, { acrossOnly: true });
  waiting.push({ element: explorer.lastElementChild.lastElementChild, run: drawOthers });
  overview.on("plotly_selected", (box) => {
    if (box?.range) setTimeout(limits.brush, 0, view().brushes, box.range);
  });
};
