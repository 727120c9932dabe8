// Charts, in the colours and with the gestures that suit the screen.

const PAPER_WIDTH = 660; // pixels, which fit across A4 and Letter
const darkScreen = matchMedia("screen and (prefers-color-scheme: dark)");
const touchScreen = matchMedia("(pointer: coarse), (max-width: 600px)");
const darkColours = JSON.parse(document.querySelector("#dark-colours script").textContent);

// A copy, since plotly writes in what it is given.
function inColoursOfPage(part, isColour = false) {
  if (Array.isArray(part)) return part.map((each) => inColoursOfPage(each, isColour));
  if (part === null || typeof part !== "object") {
    return isColour && darkScreen.matches && !isPrinting ? (darkColours[part] ?? part) : part;
  }
  const entries = Object.entries(part);
  return Object.fromEntries(entries.map(([key, each]) => [key, inColoursOfPage(each, key.includes("color"))]));
}

function draw(chart, figure) {
  const isNew = !chart.figure;
  chart.figure = figure;
  const { data, layout = {} } = inColoursOfPage(figure);
  // A swipe must scroll the page, and not zoom the chart.
  if (touchScreen.matches) {
    layout.dragmode = false;
    if (layout.scene) layout.scene.dragmode = false;
    for (const name of Object.keys(layout)) if (/^[xy]axis/.test(name)) layout[name].fixedrange = true;
    layout.margin = { ...layout.margin, l: 8, r: 8 };
  }
  if (isPrinting) Object.assign(layout, { width: PAPER_WIDTH, height: chart.clientHeight });
  // An explicit list of buttons: none of them sends the figure anywhere.
  const flat = [...(layout.selections ? ["select2d"] : []), "zoom2d", "pan2d", "resetScale2d"];
  const drawn = Plotly.react(chart, data, layout, {
    responsive: true,
    displaylogo: false,
    displayModeBar: touchScreen.matches ? false : "hover",
    scrollZoom: false,
    modeBarButtons: [["toImage", ...(layout.scene ? ["resetCameraDefault3d"] : flat)]],
  });
  if (isNew) {
    chart.on("plotly_afterplot", () => hideOverprints(chart));
    drawn.then(() => hideOverprints(chart));
    const redraw = () => draw(chart, chart.figure);
    addEventListener("mediumchange", redraw);
    darkScreen.addEventListener("change", redraw);
  }
  return drawn;
}

// Of labels that overlap, only the last is shown. Zooming in brings the others back.
function hideOverprints(chart) {
  for (const selector of [".textpoint text", ".ytick text"]) {
    const labels = [...chart.querySelectorAll(selector)].reverse();
    const boxes = labels.map((label) => label.getBoundingClientRect());
    const shown = [];
    labels.forEach((label, i) => {
      const a = boxes[i];
      const isHidden = shown.some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
      label.style.visibility = isHidden ? "hidden" : "";
      if (!isHidden) shown.push(a);
    });
  }
}

widgets[".chart:has(> script)"] = draw;
