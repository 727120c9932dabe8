// Printing. Charts and tables listen for "mediumchange", and redraw for paper or for the screen.

let isPrinting = false;

function setPrinting(wanted) {
  if (wanted === isPrinting) return;
  if (wanted) finishDrawing();
  isPrinting = wanted;
  document.querySelectorAll("details.terms").forEach((details) => (details.open = wanted));
  dispatchEvent(new Event("mediumchange"));
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", (query) => setPrinting(query.matches));
