// The mark that is nearest to the pointer. plotly's own choice is any mark that lies under it.

const REACH = 24; // pixels
const ON_A_MARK = 4; // within this, a mark counts before any line that passes closer

function distanceToLine([ax, ay], [bx, by]) {
  const along = Math.min(1, Math.max(0, -(ax * (bx - ax) + ay * (by - ay)) / Math.hypot(bx - ax, by - ay) ** 2));
  return Math.hypot(ax + along * (bx - ax), ay + along * (by - ay));
}

// `field` is what a trace must have for each mark, and the nearest mark's is returned.
function nearest(chart, pointer, field, { alongLines, acrossOnly }) {
  const box = chart.querySelector(".nsewdrag")?.getBoundingClientRect();
  if (!box) return undefined;
  const [x, y] = [pointer.clientX - box.left, box.bottom - pointer.clientY];
  if (x < 0 || y < 0 || x > box.width || y > box.height) return undefined;
  const share = ({ range: [low, high] }, value) => (value - low) / (high - low);
  let best = { distance: acrossOnly ? Infinity : REACH };
  for (const trace of chart.data.filter((each) => each[field]?.length && (each.visible ?? true) === true)) {
    const offsets = trace.y.map((up, mark) =>
      up === null || trace.x[mark] === null ? null : [
        share(chart.layout.xaxis, trace.x[mark]) * box.width - x,
        acrossOnly ? 0 : share(chart.layout.yaxis, up) * box.height - y,
      ],
    );
    offsets.forEach((offset, mark) => {
      if (!offset) return;
      const next = alongLines?.() && trace.mode.includes("lines") && offsets[mark + 1];
      const distance = Math.min(Math.hypot(...offset), next ? ON_A_MARK + distanceToLine(offset, next) : Infinity);
      if (distance < best.distance) best = { distance, value: trace[field][mark] };
    });
  }
  return best.value;
}

function pointAt(chart, onPick, options) {
  const tip = document.body.appendChild(Object.assign(element("div", "tip screen-only"), { hidden: true }));
  chart.addEventListener("pointerleave", () => (tip.hidden = true));
  chart.addEventListener("pointermove", (pointer) => {
    const text = pointer.buttons ? undefined : nearest(chart, pointer, "hovertext", options);
    tip.hidden = text === undefined;
    tip.innerHTML = text ?? ""; // it was escaped for plotly
    tip.style.left = `${Math.min(pointer.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(pointer.clientY + 14, innerHeight - tip.offsetHeight)}px`;
  });
  // plotly covers the page while the button is down, so the chart itself never sees it come up.
  let pressed = null;
  chart.addEventListener("pointerdown", (down) => (pressed = down.button || down.target.closest(".modebar") ? null : down));
  addEventListener("pointerup", (up) => {
    const isClick = pressed && Math.hypot(up.clientX - pressed.clientX, up.clientY - pressed.clientY) < 6;
    if (isClick) setTimeout(onPick, 0, nearest(chart, pressed, "customdata", options));
    pressed = null;
  });
}
