// The reader's settings live after the # of the page's address, so a reload or a link keeps them.

const ADDRESS_DELAY = 100; // milliseconds. Browsers ignore a page that changes its address too often
const addressSettings = new URLSearchParams(location.hash.slice(1));
let addressWriting;

// `place` tells a page's explorers apart, from 0.
function addressOf(place) {
  const key = (name) => (place ? `${name}~${place + 1}` : name);
  return {
    get: (name) => addressSettings.get(key(name)),
    set(name, value) {
      if (value === null) addressSettings.delete(key(name));
      else addressSettings.set(key(name), value);
      clearTimeout(addressWriting);
      addressWriting = setTimeout(() => history.replaceState(null, "", `#${addressSettings}`), ADDRESS_DELAY);
    },
  };
}

// A link to a chapter only scrolls, since following it would replace those settings.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  });
}
