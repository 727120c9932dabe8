// Opening the page: what is on the screen comes first, and the rest follows without blocking it.

async function dataOf(element) {
  const script = element.querySelector(":scope > script");
  if (script.type === "application/json") return JSON.parse(script.textContent);
  return decompressed(script, "gzip").json();
}

// Work that is still to do, as { element, run }. A printer does not wait, so it takes all at once.
const waiting = [];

function finishDrawing() {
  while (waiting.length) waiting.shift().run();
}

// For programs that drive the page: the milliseconds that it took to reach a stage.
function announce(stage) {
  document.body.dataset[stage] ??= Math.round(performance.now());
}

async function start() {
  for (const [selector, widget] of Object.entries(widgets)) {
    for (const element of document.querySelectorAll(selector)) {
      const data = await dataOf(element);
      waiting.push({ element, run: () => widget(element, data) });
    }
  }
  while (waiting.length) {
    waiting.sort((a, b) => distanceFromScreen(a.element) - distanceFromScreen(b.element));
    if (distanceFromScreen(waiting[0].element) > 0) announce("shown");
    await waiting.shift().run();
    await new Promise((resume) => setTimeout(resume));
  }
  announce("shown");
  announce("ready");
}
