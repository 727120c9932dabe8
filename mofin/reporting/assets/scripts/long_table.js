// A table of very many rows. DataTables is handed a page at a time, so that it opens at once.

widgets[".long-table"] = async (holder, { title, columns: headings }) => {
  const arrays = await arraysIn(holder);
  const columns = headings.map((heading) => {
    if (!heading.formats) return { ...heading, values: Array.from(arrays.shift(), (code) => heading.values[code]) };
    const [digits, decimals] = arrays.splice(0, 2);
    return { ...heading, values: Array.from(digits, (each, row) => each / 10 ** decimals[row]) };
  });
  sortable(holder, { title, columns }, pagerOf(columns));
};

function pagerOf(columns) {
  const all = columns[0].values.map((_, position) => position);
  const wordColumns = columns.filter(({ formats }) => !formats);
  const pager = { shown: all };
  let asked = null;

  // Each word must be somewhere in the row.
  function matching(text) {
    return text.toLowerCase().split(/\s+/).filter(Boolean).reduce(
      (rows, word) => rows.filter((row) => wordColumns.some(({ values }) => values[row].toLowerCase().includes(word))),
      all,
    );
  }

  function sorted(rows, order) {
    return order.filter(({ dir }) => dir).reduceRight((ordered, { column, dir }) => {
      const { values } = columns[column];
      const sign = dir === "asc" ? 1 : -1;
      return ordered.toSorted((a, b) => sign * ((values[a] > values[b]) - (values[a] < values[b])));
    }, rows);
  }

  pager.ajax = ({ draw, start, length, search, order }, answer) => {
    const question = JSON.stringify([search.value, order]);
    if (question !== asked) pager.shown = sorted(matching(search.value), order);
    asked = question;
    const data = pager.shown.slice(start, start + length);
    answer({ draw, data, recordsTotal: all.length, recordsFiltered: pager.shown.length });
  };
  return pager;
}
