// An explorer's figures, with the picked point marked and the points that are ruled out faded.

const HIGHLIGHT = "#e8590c";

const isParallel = (view) => view.brushes.some(([, , place]) => place !== null);

function withOnly(trace, isKept) {
  return { ...trace, y: trace.y.map((y, mark) => (isKept(trace.customdata[mark]) ? y : null)) };
}

function faded(trace, isKept) {
  const marker = { size: trace.marker.size, symbol: trace.marker.symbol, color: "#8a94a0" };
  const mode = trace.mode.replace("+text", "");
  const rest = withOnly(trace, (position) => !isKept(position));
  const line = { color: marker.color, width: 1 };
  const cannotBePicked = { customdata: [], hovertext: [] };
  return { ...rest, ...cannotBePicked, mode, marker, line, opacity: 0.2, showlegend: false };
}

// The point's own mark is solid. Its marks on other bars are hollow, and say which those are.
function highlighted(trace, position, isOwn) {
  const marks = trace.customdata.flatMap((each, mark) => (each === position ? [mark] : []));
  const last = marks.findLast((mark) => trace.x[mark] !== null);
  const shape = trace.marker.symbol.replace("-open", "");
  return {
    type: "scatter",
    name: `picked, ${trace.name}`,
    mode: "lines+markers+text",
    x: marks.map((mark) => trace.x[mark]),
    y: marks.map((mark) => trace.y[mark]),
    text: marks.map((mark) => (isOwn ? (trace.text?.[mark] ?? "") : mark === last ? trace.name : "")),
    textposition: isOwn ? "middle center" : marks.length > 1 ? "middle right" : "bottom center",
    textfont: isOwn ? trace.textfont : { color: HIGHLIGHT, size: 11 },
    marker: {
      color: HIGHLIGHT,
      size: Math.max(trace.marker.size + 4, 11),
      symbol: isOwn ? shape : `${shape}-open`,
      line: { width: isOwn ? 0 : 2 },
    },
    line: { color: HIGHLIGHT, width: isOwn ? 3 : 1.5, dash: trace.line.dash },
    showlegend: false,
    cliponaxis: false,
  };
}

function overviewFigure(view, kept, current) {
  const keptSet = new Set(kept);
  const isKept = (position) => keptSet.has(position);
  const { data, layout } = view.figure;
  const fronts = data.filter((trace) => trace.customdata);
  const hasManyObjectives = isParallel(view) || fronts.at(-1).marker.colorscale;
  return {
    data: [
      ...fronts.map((trace) => faded(trace, isKept)),
      ...data.map((trace) => (trace.customdata ? withOnly(trace, isKept) : trace)),
      ...fronts.map((trace) => highlighted(trace, current, trace === fronts.at(-1))),
    ].map((trace) => ({ ...trace, selectedpoints: null })),
    layout: {
      ...layout,
      hovermode: false,
      dragmode: hasManyObjectives ? "select" : "zoom",
      uirevision: view.name, // the reader's zoom and legend stay
      selections: [],
      selectionrevision: Math.random(), // but a box goes once it has set its limits
    },
  };
}

function compositionFigure({ data, layout }, current) {
  const x = data.at(-1).customdata.indexOf(current);
  const line = { type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper", line: { color: "#1c2530", width: 2 } };
  return { data, layout: { ...layout, hovermode: false, dragmode: false, shapes: x < 0 ? [] : [line], uirevision: 1 } };
}

function historyFigure({ data, layout }, { name, curve }) {
  return { data: [...data.slice(0, -1), { ...data.at(-1), name, y: curve }], layout: { ...layout, uirevision: 1 } };
}
