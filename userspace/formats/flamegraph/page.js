// SPDX-License-Identifier: GPL-2.0
// The page: its state, the text around the graph, and the mouse and keys.
// Names come from the profiled program, so they only ever become text nodes.

/** @type {(id: string) => any} */
const $ = id => document.getElementById(id);
const data = JSON.parse($("profile").textContent);
const isDiff = data.sides.length > 1;
const stacks = new Stacks(data);
const canvas = new Canvas($("scroller"), $("extent"), $("canvas"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const WIDTHS = {
  both: box => box.before + box.after,
  before: box => box.before,
  after: box => box.after,
};

const state = {
  reverse: data.reverse,
  inverted: data.inverted,
  dark: prefersDark.matches,
  root: null,
  zooms: [], // the last is the current one
  selected: null, // by the keyboard
  hovered: null,
  drawing: 0,
  marks: null, // for each frame, whether the search matches it
};

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function definitions(pairs) {
  return element("dl", ...pairs.map(([name, value]) => {
    const description = element("dd", value);
    description.title = value;
    return element("div", element("dt", name), description);
  }));
}

function percent(share) {
  return share > 0 && share < 0.00005 ? "<0.01%" : `${(100 * share).toFixed(2)}%`;
}

function time(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; ns >= 1000 && unit < units.length - 1; unit++) ns /= 1000;
  return `${ns.toLocaleString("en", { maximumFractionDigits: 2 })} ${units[unit]}`;
}

function amount(samples) {
  const count = samples.toLocaleString("en", { maximumFractionDigits: 2 });
  const text = `${count} ${samples === 1 ? "sample" : "samples"}`;
  return data.sampleNs && samples ? `${time(samples * data.sampleNs)}, ${text}` : text;
}

function portion(samples, whole) {
  return `${percent(samples / (whole || 1))} (${amount(samples)})`;
}

function change(before, after) {
  const size = Math.abs(after - before);
  const sign = after > before ? "+" : "−";
  if (size <= 1e-6) return "none";
  const relative = !before ? "new" : !after ? "gone" : sign + percent(size / before);
  return `${relative} (${sign}${amount(size)})`;
}

/** Pairs of a name and a value; the first is the one that matters most. */
function details(box) {
  const zoom = state.zooms.at(-1);
  if (isDiff) {
    return [
      ["Change", change(box.before, box.after)],
      ...(state.reverse ? [] : [["In itself", change(box.ownBefore, box.ownAfter)]]),
      ["Before", portion(box.before, state.root.before)],
      ["After", portion(box.after, state.root.after)],
    ];
  }
  const pairs = [["Total", portion(box.after, state.root.after)]];
  const kinds = Object.entries(box.kinds).sort((a, b) => b[1] - a[1]);
  if (!state.reverse) pairs.push(["Self", portion(box.ownAfter, state.root.after)]);
  if (zoom.parent && box.row > zoom.row) pairs.push(["Of zoom", percent(box.after / zoom.after)]);
  if (kinds.length) {
    pairs.push(["Kind", kinds.map(([kind, samples]) => KINDS[kind].label +
      (kinds.length > 1 ? ` ${percent(samples / box.after)}` : "")).join(", ")]);
  }
  return pairs;
}

function fill(box) {
  if (isDiff)
    return changePaint((box.after - box.before) / Math.max(box.before, box.after), state.dark);
  return paint(state.marks?.[box.method] ? MATCH : kindColour(box), state.dark);
}

function current() {
  return state.hovered ?? state.selected ?? state.zooms.at(-1);
}

/** Shows which boxes the mouse and the keyboard are on. */
function point() {
  canvas.outline($("hovered"), state.hovered);
  canvas.outline($("selected"), state.selected);
  $("status").replaceChildren(element("b", current().name), ` ${details(current())[0][1]}`);
}

/** Draws once before the next paint, however often it is asked. */
function draw() {
  if (!state.root.height) return;
  state.drawing ||= requestAnimationFrame(() => {
    const zoom = state.zooms.at(-1);
    state.drawing = 0;
    canvas.draw({
      fill,
      faded: box => (state.marks ? !state.marks[box.method] : box.row < zoom.row),
      fadedInk: state.dark ? "#c3c8d0" : "#585e66",
    });
    point();
  });
}

function unhover() {
  state.hovered = null;
  $("tip").hidden = true;
}

function layOut() {
  const weigh = WIDTHS[$("widths").value];
  while (state.zooms.length > 1 && !weigh(state.zooms.at(-1))) state.zooms.pop();
  const zoom = state.zooms.at(-1);

  unhover();
  canvas.show(new Layout(zoom, canvas.width, weigh), state.reverse !== state.inverted);
  if (state.selected && !canvas.layout.find(state.selected)) state.selected = zoom;
  $("reset").disabled = !zoom.parent;
  $("reverse").setAttribute("aria-pressed", state.reverse);
  $("invert").setAttribute("aria-pressed", state.inverted);
  draw();
}

function zoomTo(box) {
  if (box !== state.zooms.at(-1)) state.zooms.push(box);
  layOut();
  canvas.startAt(box.row);
}

function zoomBack() {
  if (state.zooms.length > 1) state.zooms.pop();
  zoomTo(state.zooms.at(-1));
}

function setReverse(reverse) {
  state.reverse = reverse;
  state.root = Box.root(stacks, reverse);
  state.zooms = [state.root];
  state.selected = null;
  zoomTo(state.root);
}

function invert() {
  state.inverted = !state.inverted;
  layOut();
}

function legendItem(colour, ...text) {
  const swatch = element("span");
  swatch.className = "swatch";
  swatch.style.background = colour;
  return element("li", swatch, ...text);
}

function legend() {
  if (isDiff) {
    return [[-1, "Gone"], [-0.4, "Shrank"], [0, "Same"], [0.4, "Grew"], [1, "New"]]
      .map(([size, label]) => legendItem(changePaint(size, state.dark), label));
  }
  const shares = stacks.kindShares();
  return Object.keys(KINDS).filter(kind => shares.has(kind)).map(kind => {
    const item = legendItem(paint(KINDS[kind].colour, state.dark), KINDS[kind].label);
    if (shares.get(kind)) item.append(" ", element("b", percent(shares.get(kind))));
    item.title = "The share of samples whose innermost frame is of this kind";
    return item;
  });
}

function setDark(dark) {
  state.dark = dark;
  document.documentElement.classList.toggle("dark", dark);
  $("theme").setAttribute("aria-pressed", dark);
  $("legend").replaceChildren(...legend());
  if (canvas.layout) draw();
}

function quote(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Half-typed patterns, such as "run(", are looked for as plain text. */
function compile(pattern) {
  const flags = /[A-Z]/.test(pattern) ? "" : "i";
  try {
    return { regex: new RegExp(pattern, flags), note: "" };
  } catch {
    return { regex: new RegExp(quote(pattern), flags), note: " as text" };
  }
}

function search(pattern) {
  $("search").value = pattern;
  $("matched").value = "";
  state.marks = null;
  if (pattern) {
    const { regex, note } = compile(pattern);
    const sides = isDiff ? [stacks.before, stacks.after] : [stacks.after];
    state.marks = stacks.names.map(name => regex.test(name));
    const shares = sides.map(side => percent(stacks.share(state.marks, side)));
    $("matched").value = `${shares.join(" → ")} matched${note}`;
  }
  draw();
}

function select(box) {
  if (!box) return;
  unhover();
  state.selected = box;
  canvas.reveal(box.row);
  draw();
}

function nextMatch(step) {
  if (!state.marks) return;
  const { layout } = canvas;
  layout.row(layout.size);
  const boxes = layout.rows.flat().filter(cell => state.marks[cell.box.method])
    .sort((a, b) => b.width - a.width).map(cell => cell.box);
  const at = boxes.indexOf(state.selected);
  select(boxes.at(at < 0 ? Math.min(step, 0) : (at + step) % boxes.length));
}

function widestChild(box) {
  const cells = canvas.layout.row(box.row + 1).filter(cell => cell.box.parent === box);
  return cells.sort((a, b) => b.width - a.width)[0]?.box;
}

function widestLeaf(box) {
  for (let child; (child = widestChild(box)); ) box = child;
  return box;
}

function moveSideways(step) {
  const row = canvas.layout.row(current().row);
  select(row[row.findIndex(cell => cell.box === current()) + step]?.box);
}

function moveVertically(down) {
  select(down === canvas.downwards ? widestChild(current()) : current().parent);
}

const KEYS = {
  ArrowLeft: () => moveSideways(-1),
  ArrowRight: () => moveSideways(1),
  ArrowUp: () => moveVertically(false),
  ArrowDown: () => moveVertically(true),
  Home: () => select(state.root),
  End: () => select(widestLeaf(current())),
  Enter: () => zoomTo(current()),
  Backspace: zoomBack,
  Escape: () => (state.marks ? search("") : zoomTo(state.root)),
  0: () => zoomTo(state.root),
  "/": () => { $("search").focus(); $("search").select(); },
  "?": () => $("help").showModal(),
  n: () => nextMatch(1),
  N: () => nextMatch(-1),
  s: () => search(`^${quote(current().name)}$`),
  c: () => navigator.clipboard?.writeText(current().name),
  r: () => setReverse(!state.reverse),
  i: invert,
  t: () => setDark(!state.dark),
};

function keyAction({ key, target, ctrlKey, metaKey, altKey }) {
  if ($("help").open) return null;
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? KEYS["/"] : null;
  if (target === $("search")) {
    if (key !== "Enter" && key !== "Escape") return null;
    return () => {
      $("scroller").focus();
      if (key === "Enter") nextMatch(1);
      else search("");
    };
  }
  // A control that has the focus keeps the keys that work it.
  if (target === $("widths") || (target.tagName === "BUTTON" && key === "Enter")) return null;
  return KEYS[key];
}

function placeTip({ clientX, clientY }) {
  const tip = $("tip");
  const below = clientY + 18;
  const fits = below + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${fits ? below : clientY - tip.offsetHeight - 12}px`;
}

function hover(event) {
  const box = state.root.height ? canvas.boxAt(event.offsetX, event.offsetY) : null;
  if (box !== state.hovered) {
    state.hovered = box;
    $("tip").hidden = !box;
    $("canvas").style.cursor = box ? "pointer" : "";
    if (box) $("tip").replaceChildren(element("b", box.name), definitions(details(box)));
    point();
  }
  if (box) placeTip(event);
}

/** One side's account of its quality. With warnings, it is an alert. */
function account({ quality, warnings }, side) {
  const label = isDiff ? `${side ? "After" : "Before"}: ` : "";
  const block = element("div", element("p", warnings.length ? "⚠ " : "", label, quality));
  if (warnings.length) {
    block.className = "poor";
    block.setAttribute("role", "alert");
    block.append(element("ul", ...warnings.map(warning => element("li", warning))));
  }
  return block;
}

function showCaption() {
  document.title = $("title").textContent = data.title;
  data.sides.forEach(({ facts }, side) => {
    const list = definitions(facts.flatMap((name, i) => (i % 2 ? [] : [[name, facts[i + 1]]])));
    if (isDiff) list.prepend(element("b", side ? "After" : "Before"));
    $("facts").append(list);
  });
  $("quality").append(...data.sides.map(account));
  $("approximate").hidden = !data.exactFlags;
  $("flags").textContent = data.exactFlags;
  $("widths").hidden = !isDiff;
  $("empty").hidden = data.nodes > 0;
}

function listen() {
  const buttons = { reset: "0", reverse: "r", invert: "i", theme: "t", keys: "?" };
  for (const [id, key] of Object.entries(buttons)) {
    $(id).onclick = event => {
      if (event.detail) $("scroller").focus(); // by the mouse, so Enter should zoom
      KEYS[key]();
    };
  }
  document.onkeydown = event => {
    const action = keyAction(event);
    if (!action) return;
    event.preventDefault();
    action();
  };
  $("canvas").onmousemove = hover;
  $("canvas").onclick = event => {
    hover(event);
    if (state.hovered) zoomTo(state.hovered);
  };
  $("canvas").onmouseleave = () => { unhover(); point(); };
  $("scroller").onscroll = () => { unhover(); draw(); };
  $("search").oninput = event => search(event.target.value);
  $("widths").onchange = layOut;
  $("help").onclick = () => $("help").close();
  prefersDark.onchange = () => setDark(prefersDark.matches);
  window.onresize = layOut;
}

showCaption();
setDark(state.dark);
setReverse(state.reverse);
listen();
$("scroller").focus();
