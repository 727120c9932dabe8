// Reads compressed data, and the arrays of whole numbers that packing.py wrote.

function arraysIn(element) {
  return Promise.all([...element.querySelectorAll(":scope > script[data-count]")].map(unpacked));
}

function decompressed(script, format) {
  const letters = atob(script.textContent);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream(format)));
}

async function unpacked(script) {
  const bytes = new Uint8Array(await decompressed(script, "deflate").arrayBuffer());
  const count = Number(script.dataset.count);
  const areChanges = script.dataset.changes === "1";
  const numbers = new Float64Array(count);
  let last = 0;
  for (let i = 0; i < count; i++) {
    let unsigned = 0;
    for (let place = bytes.length - count + i; place >= 0; place -= count) unsigned = unsigned * 256 + bytes[place];
    const signed = bytes[i] & 1 ? -(unsigned + 1) / 2 : unsigned / 2;
    numbers[i] = last = areChanges ? last + signed : signed;
  }
  return numbers;
}
