// What an explorer shows of the picked point.

function partList([title, parts, remark]) {
  const isRanged = parts.some(([, , , range]) => range);
  const ends = parts.flatMap(([, size, , range]) => [size ?? 0, range?.[0] ?? 0, range?.[1] ?? 0]);
  const least = Math.min(0, ...ends);
  const width = Math.max(0, ...ends) - least || 1;
  function stretch(className, from, to) {
    const mark = element("span", className);
    mark.style.left = `${(100 * (Math.min(from, to) - least)) / width}%`;
    mark.style.width = `${(100 * Math.abs(to - from)) / width}%`;
    return mark;
  }
  const list = element("div", isRanged ? "parts ranged" : "parts");
  for (const [name, size, text, range] of parts) {
    const track = element("span", "track");
    track.append(stretch(size < 0 ? "bar negative" : "bar", 0, size ?? 0));
    list.append(element("span", "part", name), track, element("span", "amount", text));
    if (!isRanged) continue;
    track.append(stretch("whisker", range[0], range[1]));
    list.append(element("span", "range", range[2]));
  }
  return [element("h3", "", title), list, ...(remark ? [element("p", "caption remark", remark)] : [])];
}

// Cells that stay the same keep their explanations.
function refill(body, rows) {
  while (body.rows.length > rows.length) body.deleteRow(0);
  while (body.rows.length < rows.length) body.prepend(body.rows[0].cloneNode(true));
  rows.forEach((texts, row) => {
    [...body.rows[row].cells].forEach((cell, column) => {
      if (cell.textContent !== texts[column]) cell.textContent = texts[column];
    });
    body.rows[row].style.setProperty("--share", parseFloat(texts.at(-1)) || 0);
  });
}

function showPoint(explorer, point) {
  const panel = explorer.querySelector(".picked");
  panel.querySelector(".name").textContent = point.name;
  panel.querySelector(".verdict").textContent = point.verdict;
  showCommand(panel.querySelector(".command code"), point.command);
  panel.querySelector(".part-lists").replaceChildren(...point.partLists.flatMap(partList));
  panel.scrollTop = 0;
  explorer.querySelectorAll(".follows tbody").forEach((body, table) => refill(body, point.tables[table]));
}
