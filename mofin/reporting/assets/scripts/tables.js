// Tables that can be sorted, searched and downloaded. A row's data is its position in the columns.

const ROWS_A_PAGE = 200;
const MOST_PRINTED_WHOLE = 1000;
const ROWS_OF_AN_EXCERPT = 50;
const FEWEST_SEARCHED = 15;

function numberWriter(formats) {
  const writers = formats.map(([least, options]) => [
    least,
    new Intl.NumberFormat("en-US", { ...options, signDisplay: "negative" }),
  ]);
  return (value) => (value === null ? "" : writers.find(([least]) => Math.abs(value) >= least)[1].format(value));
}

function tableColumn({ values, formats }) {
  const write = formats ? numberWriter(formats) : DataTable.util.escapeHtml;
  return {
    // DataTables reads what it searches as HTML too.
    data: (position, use) => (use === "display" || use === "filter" ? write(values[position]) : values[position]),
    type: formats ? "num" : "string",
    className: formats ? "" : "words",
    searchable: !formats,
    orderSequence: formats ? ["desc", "asc", ""] : ["asc", "desc", ""],
  };
}

// A `pager` searches and sorts in the library's place: see long_table.js.
function sortable(holder, { title, columns }, pager) {
  const positions = columns[0].values.map((_, position) => position);
  const download = element("button", "", "Download CSV");
  const table = new DataTable(holder.querySelector(".rows table"), {
    ...(pager ? { serverSide: true, ajax: pager.ajax } : { data: positions }),
    columns: columns.map(tableColumn),
    order: [],
    autoWidth: false,
    pageLength: ROWS_A_PAGE,
    layout: {
      topStart: positions.length >= FEWEST_SEARCHED ? "search" : null,
      topEnd: download,
      bottomStart: "info",
      bottomEnd: positions.length > ROWS_A_PAGE ? { paging: { buttons: 5 } } : null,
    },
    language: {
      search: "",
      searchPlaceholder: "Search",
      info: "Rows _START_ to _END_ of _TOTAL_",
      infoEmpty: "No rows",
      infoFiltered: "(of _MAX_ in all)",
      emptyTable: "None",
      zeroRecords: "No row matches",
    },
  });
  download.addEventListener("click", () => {
    const rows = (pager?.shown ?? shownPositions(table)).map((position) => columns.map(({ values }) => values[position]));
    downloadCsv(title, [columns.map(({ label }) => label), ...rows]);
  });
  addEventListener("mediumchange", () => table.page.len(isPrinting ? rowsOnPaper(table) : ROWS_A_PAGE).draw(false));
  return table;
}

// All that a search leaves, or an excerpt of a table that no one would read on paper.
function rowsOnPaper(table) {
  return table.page.info().recordsDisplay <= MOST_PRINTED_WHOLE ? MOST_PRINTED_WHOLE : ROWS_OF_AN_EXCERPT;
}

// The rows that are left by any search or limits, in the order in which they stand.
function shownPositions(table) {
  return table.rows({ search: "applied", order: "applied" }).data().toArray();
}

// Leaves only these rows, in this order unless the reader has sorted the table.
function showOnly(table, positions) {
  table.clear().rows.add(positions).draw();
}

// Lets the reader pick a row, with a click or with the arrow keys while in `block`.
// `onPick` gets its position, and the function that is returned marks the picked row.
function pickable(block, table, onPick) {
  let current = null;
  const body = table.table().body();
  const highlight = () => [...body.rows].forEach((row) => row.classList.toggle("selected", table.row(row).data() === current));
  table.on("draw", highlight);
  body.addEventListener("click", ({ target }) => {
    const position = table.row(target.closest("tr")).data();
    if (position !== undefined) onPick(position, "table");
  });
  block.tabIndex = 0;
  block.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!step || event.altKey || event.target.matches("input, select")) return;
    event.preventDefault();
    const next = neighbour(table, current, step);
    if (next !== undefined) onPick(next);
  });
  return (position) => {
    current = position;
    const place = shownPositions(table).indexOf(position);
    const page = Math.floor(place / table.page.len());
    if (place >= 0 && page !== table.page()) table.page(page).draw("page");
    highlight();
    if (place >= 0) scrollToRow(body.querySelector(".selected"));
  };
}

function neighbour(table, position, step) {
  const shown = shownPositions(table);
  return shown[shown.includes(position) ? shown.indexOf(position) + step : 0];
}

// Only the table's own box scrolls, and only if the row is out of sight.
function scrollToRow(row) {
  const box = row.closest(".dt-layout-full");
  const top = row.offsetTop - box.scrollTop;
  const isHidden = top < row.closest("table").tHead.offsetHeight || top + row.offsetHeight > box.clientHeight;
  if (isHidden) box.scrollTop = row.offsetTop - box.clientHeight / 2;
}

widgets[".sortable"] = sortable;
