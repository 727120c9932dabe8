// A table with a figure for each row.

widgets[".gallery"] = (gallery, { table, figures, selected }) => {
  const picture = gallery.querySelector(".picture");
  const mark = pickable(gallery, sortable(gallery, table), (position) => {
    show(position);
    picture.scrollIntoView({ block: "nearest" });
  });
  function show(position) {
    mark(position);
    return draw(picture, figures[position]);
  }
  return show(selected);
};
