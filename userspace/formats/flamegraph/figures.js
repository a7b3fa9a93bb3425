// SPDX-License-Identifier: GPL-2.0
// The text about the graph: a box's figures, the search's, and the legend.

/** What is compared, if anything is. */
function sideNames() {
  return data.sides.length > 1 ? ["Before", "After"] : view.compare ? ["Rest", "Span"] : null;
}

/**
 * Pairs of a name and a value; the first is the one that matters most.
 * @type {(box: Box) => string[][]}
 */
function details(box) {
  const { root, zoom } = state;
  const sides = sideNames();
  if (sides) {
    return [
      ["Change", change(box.before, box.after)],
      ...(view.reverse ? [] : [["In itself", change(box.ownBefore, box.ownAfter)]]),
      [sides[0], portion(box.before, root.before)],
      [sides[1], portion(box.after, root.after)],
    ];
  }
  const pairs = [["Total", portion(box.after, root.after)]];
  const kinds = Object.entries(box.kinds).sort((a, b) => b[1] - a[1]);
  if (!view.reverse) pairs.push(["Self", portion(box.ownAfter, root.after)]);
  if (zoom.parent && box.row > zoom.row) pairs.push(["Of zoom", percent(box.after / zoom.after)]);
  if (kinds.length) {
    pairs.push(["Kind", kinds.map(([kind, samples]) => KINDS[kind].label +
      (kinds.length > 1 ? ` ${percent(samples / box.after)}` : "")).join(", ")]);
  }
  return pairs;
}

/** @type {(box: Box) => void} */
function showStatus(box) {
  const [[, first], ...rest] = details(box);
  const panel = $("frame");

  if (box !== state.copied) $("copy").textContent = "Copy";
  $("name").textContent = box.name;
  $("share").textContent = first;
  $("figures").replaceChildren(definitions(rest));
  // If it shrank again, the graph would move to and fro under the mouse.
  panel.style.minHeight = `${panel.offsetHeight}px`;
}

/** @type {(box: Box) => Promise<void>} */
async function copyName(box) {
  // There is no clipboard for a page served by plain HTTP, but there is a selection.
  const bySelection = () => {
    getSelection().selectAllChildren($("name"));
    return document.execCommand("copy");
  };
  const done = await navigator.clipboard?.writeText(box.name).then(() => true, () => false);
  state.copied = box;
  $("copy").textContent = done || bySelection() ? "Copied ✓" : "Not copied";
}

function showMatches() {
  const { matches, search } = state;
  const count = matches?.found.length ?? 0;
  const sides = sideNames() ? [stacks.before, stacks.after] : [stacks.after];

  $("found").hidden = !search;
  for (const id of ["position", "previous", "next"]) $(id).hidden = !count;
  $("search").setAttribute("aria-invalid", search?.valid === false);
  if (!search) return;
  const shares = sides.map(side => percent(stacks.share(search.marks, side))).join(" → ");
  $("matched").value = search.valid ? `${shares} matched${search.note}` : "not a valid expression";
  $("position").value = matches.at < 0 ? counted(count, "match", "matches") :
    `${decimal(matches.at + 1)} of ${decimal(count)}`;
}

/** @type {(colour: string, label: string) => HTMLElement} */
function legendItem(colour, label) {
  const swatch = element("span");
  swatch.className = "swatch";
  swatch.style.background = colour;
  return element("li", swatch, label);
}

function changeLegend() {
  const label = size =>
    (size > 0 ? "+" : "−") + amount(+(Math.abs(size) * state.largestChange).toPrecision(2));
  const items = (state.largestChange ? [-1, -0.125, 0, 0.125, 1] : [0]).map(size =>
    legendItem(changePaint(size, state.dark), size ? label(size).split(", ")[0] : "Same"));
  if (view.compare) items.push(element("li", "The rest is scaled to the span's length"));
  return items;
}

function kindLegend() {
  const shares = stacks.kindShares();
  return Object.keys(KINDS).filter(kind => shares.has(kind)).map(kind => {
    const item = legendItem(paint(KINDS[kind].colour, state.dark), KINDS[kind].label);
    if (shares.get(kind)) item.append(" ", element("b", percent(shares.get(kind))));
    item.title = "The share of samples whose innermost frame is of this kind";
    return item;
  });
}

function showLegend() {
  $("legend").replaceChildren(...(sideNames() ? changeLegend() : kindLegend()));
}

function showControls() {
  const sides = sideNames();
  $("reset").disabled = !state.zoom.parent;
  $("reverse").setAttribute("aria-pressed", view.reverse);
  $("invert").setAttribute("aria-pressed", view.inverted);
  $("theme").setAttribute("aria-pressed", state.dark);
  $("widths").hidden = !sides;
  $("widths").value = view.widths;
  sides?.forEach((name, i) => { $("widths")[i + 1].text = `Widths: ${name.toLowerCase()}`; });
  if ($("search").value !== view.search) $("search").value = view.search;
}
