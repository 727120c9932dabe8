// What was held on a date, which is typed, stepped to, or clicked on the chart.

const SECONDS_A_DAY = 86400;

widgets[".holdings"] = async (holder, { figure, table: rows, decimals, equityDecimals }) => {
  const [seconds, equities, longs, shorts, units] = await arraysIn(holder);
  const [tickers, weights, values, since] = rows.columns.map((column) => column.values);
  const picture = holder.querySelector(".picture");
  const input = holder.querySelector(".date-picker input");
  const isIntraday = seconds.some((each) => each % SECONDS_A_DAY);
  const stamp = (bar) => new Date(seconds[bar] * 1000).toISOString().slice(0, isIntraday ? 16 : 10);
  const label = (bar) => stamp(bar).replace("T", " ");
  const last = seconds.length - 1;
  const percent = numberWriter([[0, { style: "percent", minimumFractionDigits: 1 }]]);
  const money = numberWriter([[1000, { maximumFractionDigits: 0 }], [0, { maximumFractionDigits: 2 }]]);
  rows.columns[1].formats = [[0, { style: "percent", minimumFractionDigits: 3 }]];
  rows.columns[2].formats = [[100, { maximumFractionDigits: 0 }], [0, { maximumFractionDigits: 2 }]];
  const table = sortable(holder, rows);
  let current = last;

  // Fills the columns, and returns the tickers that are held, the largest first.
  function positionsOn(bar, equity) {
    const valueDecimals = decimals - Math.round(Math.log10(equity));
    const held = [];
    tickers.forEach((_, ticker) => {
      const own = units.subarray(ticker * seconds.length, (ticker + 1) * seconds.length);
      if (!own[bar]) return;
      let opened = bar;
      while (own[opened - 1] * own[bar] > 0) opened--;
      weights[ticker] = own[bar] / 10 ** decimals;
      values[ticker] = Math.round(weights[ticker] * equity * 10 ** valueDecimals) / 10 ** valueDecimals;
      since[ticker] = label(opened);
      held.push(ticker);
    });
    return held.sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a]));
  }

  function show(bar) {
    current = Math.max(0, Math.min(bar, last));
    const equity = equities[current] / 10 ** equityDecimals;
    const held = equity > 0 ? positionsOn(current, equity) : [];
    const [long, short] = [longs, shorts].map((side) => side[current] / 10 ** decimals);
    const shortCount = held.filter((ticker) => weights[ticker] < 0).length;
    const parts = [`${held.length - shortCount} long, ${percent(long)}`];
    if (shortCount) parts.push(`${shortCount} short, ${percent(short)}`);
    if (equity > 0) parts.push(`cash ${percent(1 - long + short)}`);
    holder.querySelector(".account").textContent =
      `At the close of ${label(current)}, equity was ${money(equity)}: ${parts.join("; ")}.`;
    showOnly(table, held);
    const line = { color: "#8a94a0", width: 1.5, dash: "dot" };
    const mark = { type: "line", x0: label(current), x1: label(current), yref: "paper", y0: 0, y1: 1, line };
    return draw(picture, { ...figure, layout: { ...figure.layout, shapes: [mark] } });
  }

  function moveTo(bar) {
    const drawn = show(bar);
    input.value = stamp(current);
    return drawn;
  }

  // On a day without a bar, the account held what the last bar left.
  function barAt(moment) {
    const wanted = Date.parse(moment.length > 10 ? `${moment.replace(" ", "T")}Z` : moment) / 1000;
    return seconds.findLastIndex((each) => each <= wanted);
  }

  Object.assign(input, { type: isIntraday ? "datetime-local" : "date", min: stamp(0), max: stamp(last) });
  input.addEventListener("input", () => input.value && show(barAt(input.value)));
  holder.querySelector(".earlier").addEventListener("click", () => moveTo(current - 1));
  holder.querySelector(".later").addEventListener("click", () => moveTo(current + 1));
  await moveTo(last);
  picture.on("plotly_click", ({ points }) => moveTo(barAt(points[0].x)));
};
