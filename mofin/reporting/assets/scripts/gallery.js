// A table with a figure for each row, or for some.

widgets[".gallery"] = (gallery, { table, figures, rows, names, remarks, undrawn, selected }) => {
  const picture = gallery.querySelector(".picture");
  const mark = pickable(gallery, sortable(gallery, table), (position) => {
    show(position);
    gallery.querySelector(".shown").scrollIntoView({ block: "nearest" });
  });
  function show(position) {
    mark(position);
    const place = rows.indexOf(position);
    const figure = figures[place];
    gallery.querySelector(".name").textContent = (names.length ? names[place] : table.columns[0].values[position]) ?? "";
    gallery.querySelector(".remark").textContent = figure ? (remarks[place] ?? "") : undrawn;
    picture.hidden = gallery.querySelector(".about").hidden = !figure;
    if (!figure) return;
    const stacks = Boolean(figure.layout.xaxis2) && matchMedia("screen and (max-width: 600px)").matches;
    picture.classList.toggle("stacked", stacks);
    return draw(picture, stacks ? stacked(figure) : figure);
  }
  return show(selected);
};

// A phone has no room for two panels side by side.
function stacked({ data, layout }) {
  const domains = { xaxis: [0, 1], xaxis2: [0, 1], yaxis: [0.48, 1], yaxis2: [0, 0.36] };
  const axes = Object.entries(domains).map(([name, domain]) => [name, { ...layout[name], domain }]);
  const shapes = layout.shapes?.map((shape) => (shape.yref === "paper" ? { ...shape, yref: "y domain" } : shape));
  return { data, layout: { ...layout, ...Object.fromEntries(axes), shapes } };
}
