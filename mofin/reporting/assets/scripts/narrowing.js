// The reader's limits and preferences, and the points that they leave.

const BEST_FITS = 10;

// The rule "tchebycheff" of Front.choose, so that the page and Python agree on the best fit.
function misfit(losses, shares) {
  const weighted = losses.map((loss, objective) => loss * shares[objective]);
  return Math.max(...weighted) + 0.05 * weighted.reduce((sum, each) => sum + each);
}

function narrowing(section, criteria, noun, address, onChange) {
  const [leasts, mosts, cares] = ["least", "most", "care"].map((name) => [...section.querySelectorAll(`.${name}`)]);
  const inputs = [...leasts, ...mosts, ...cares];
  const everyPoint = criteria[0].values.map((_, position) => position);
  const objectives = criteria.filter(({ losses }) => losses);
  const lossesOf = (position) => objectives.map(({ losses }) => losses[position]);
  const writers = criteria.map(({ formats }) => numberWriter(formats));
  const typed = (criterion, value) => writers[criterion](value).replaceAll(/[%,]/g, "");
  let hasPreference = cares.some((input) => address.get(input.name) !== null);

  for (const input of inputs) input.value = address.get(input.name) ?? input.value;
  criteria.forEach(({ values }, criterion) => {
    const known = values.filter((value) => value !== null).sort((a, b) => a - b);
    leasts[criterion].placeholder = typed(criterion, known[0] ?? null);
    mosts[criterion].placeholder = typed(criterion, known.at(-1) ?? null);
  });

  // A figure that is typed just as the page shows it keeps its own row, however it was rounded.
  function meets(input, side, criterion, position) {
    const { values, scale } = criteria[criterion];
    const value = values[position];
    if (input.value === "") return true;
    return value !== null && (side * (value * scale - input.value) >= -1e-9 || typed(criterion, value) === input.value);
  }

  // A point that lacks a score fits no preference.
  function bestFits(positions, shares) {
    const scored = positions.filter((position) => !lossesOf(position).includes(null));
    return scored.sort((a, b) => misfit(lossesOf(a), shares) - misfit(lossesOf(b), shares)).slice(0, BEST_FITS);
  }

  function kept() {
    const within = everyPoint.filter((position) =>
      criteria.every((_, each) => meets(leasts[each], 1, each, position) && meets(mosts[each], -1, each, position)),
    );
    const total = cares.reduce((sum, input) => sum + input.valueAsNumber, 0);
    const shares = cares.map((input) => (total ? input.value / total : 1 / cares.length));
    cares.forEach((input, each) => (input.nextElementSibling.value = `${Math.round(100 * shares[each])}%`));
    const left = hasPreference ? bestFits(within, shares) : within;
    section.querySelector(".status").textContent = status(within.length, left.length);
    return left;
  }

  function status(within, left) {
    const limited = [...leasts, ...mosts].filter((input) => input.value !== "");
    const whose = limited.every((input) => input.value === input.defaultValue) ? "the run's own" : "these";
    if (!within) return `No ${noun} is within ${whose} limits.`;
    const counted = `${within} of ${everyPoint.length} ${noun}s ${within === 1 ? "is" : "are"} within ${whose} limits.`;
    const fitting = `The ${left} that best fit your preference are shown, with the best first.`;
    const hint = "Type a limit, or move a slider, to narrow the chart and the table.";
    return [limited.length && counted, hasPreference && fitting].filter(Boolean).join(" ") || hint;
  }

  function changed() {
    for (const input of [...leasts, ...mosts]) address.set(input.name, input.value === input.defaultValue ? null : input.value);
    for (const input of cares) address.set(input.name, hasPreference ? input.value : null);
    onChange(hasPreference);
  }

  section.addEventListener("submit", (event) => event.preventDefault());
  section.addEventListener("input", ({ target }) => {
    hasPreference ||= cares.includes(target);
    changed();
  });
  section.querySelector(".clear").addEventListener("click", () => {
    for (const input of inputs) input.value = cares.includes(input) ? 50 : "";
    hasPreference = false;
    changed();
  });

  return {
    kept,
    // What to pick in place of a point: the best fit, or else the point that is most like it.
    substitute(position, left) {
      const own = lossesOf(position);
      const distance = (other) => Math.hypot(...lossesOf(other).map((loss, each) => loss - own[each]));
      return hasPreference ? left[0] : left.reduce((best, other) => (distance(other) < distance(best) ? other : best));
    },
    brush(brushes, box) {
      for (const [criterion, axis, place, atZero, atOne] of brushes) {
        if (place !== null && (box.x[0] - place) * (box.x[1] - place) > 0) continue;
        const ends = box[axis].map((end) => +((atZero + end * (atOne - atZero)) * criteria[criterion].scale).toPrecision(4));
        leasts[criterion].value = Math.min(...ends);
        mosts[criterion].value = Math.max(...ends);
      }
      changed();
    },
  };
}
