// Taking things from the page: commands to the clipboard, and rows as CSV.

// A box for each word, or a line could break within a flag.
function showCommand(code, text) {
  const words = text.split(" ").map((word) => element("span", "", word));
  code.replaceChildren(...words.flatMap((word) => [" ", word]).slice(1));
}

document.querySelectorAll(".command code").forEach((code) => showCommand(code, code.textContent));

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("button.copy")) return;
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code); // so that the keyboard copies it where the button may not
  const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  target.textContent = copied ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (target.textContent = "Copy"), 2000);
});

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = /^ *[=+\-@\t\r]/.test(value) ? `'${value}` : value; // or a spreadsheet would run it
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function downloadCsv(name, rows) {
  const text = rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = `${name.toLowerCase().replaceAll(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
