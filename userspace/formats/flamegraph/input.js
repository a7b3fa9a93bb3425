// SPDX-License-Identifier: GPL-2.0
// The keys, the mouse and touch, as they work the graph; and the page's start.

/** @type {(step: number) => void} */
function moveSideways(step) {
  const row = canvas.layout.row(current().row);
  select(row[row.findIndex(cell => cell.box === current()) + step]?.box);
}

/** @type {(down: boolean) => void} */
function moveVertically(down) {
  select(down === canvas.downwards ? current().widestChild(weigh) : current().parent);
}

function moveToLeaf() {
  let box = current();
  for (let child; (child = box.widestChild(weigh)); ) box = child;
  select(box);
}

function clearOneThing() {
  if (view.search) update({ search: "" });
  else if (view.zoom.length) zoomTo(state.root);
  else update({ span: null, range: null });
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => moveSideways(-1),
  ArrowRight: () => moveSideways(1),
  ArrowUp: () => moveVertically(false),
  ArrowDown: () => moveVertically(true),
  Home: () => select(state.root),
  End: moveToLeaf,
  Enter: () => zoomTo(current()),
  Backspace: zoomBack,
  Escape: clearOneThing,
  0: () => zoomTo(state.root),
  "/": () => { $("search").focus(); $("search").select(); },
  "?": () => $("help").showModal(),
  n: () => nextMatch(1),
  N: () => nextMatch(-1),
  s: () => update({ search: `^${quote(current().name)}$` }),
  c: () => copyName(current()),
  r: () => update({ reverse: !view.reverse, zoom: [] }),
  i: () => update({ inverted: !view.inverted }),
  t: () => setDark(!state.dark),
  h: () => $("strip").focus(),
  p: () => strip?.selectPeak(),
  d: () => update({ compare: !view.compare }),
  z: () => strip?.magnify(),
  a: () => update({ span: null, range: null }),
};

const BUTTONS = {
  reset: "0", reverse: "r", invert: "i", theme: "t", keys: "?", previous: "N", next: "n",
  copy: "c", peak: "p", compare: "d", magnify: "z", whole: "a",
};

/**
 * A run of keys of one gesture is one step for Back.
 * @type {(key: string) => string}
 */
function gestureOf(key) {
  return /^(n|N|Arrow.*)$/.test(key) ? "stepping" : "";
}

/** @type {(event: KeyboardEvent) => (() => void) | undefined} */
function keyAction({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  if ($("help").open) return undefined;
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? KEYS["/"] : undefined;
  if (target === $("search")) {
    if (key !== "Enter" && key !== "Escape") return undefined;
    return () => {
      $("scroller").focus();
      if (key === "Enter") nextMatch(shiftKey ? -1 : 1);
      else update({ search: "" });
    };
  }
  if (target === $("strip")) {
    if (key === "Enter") return () => $("scroller").focus();
    return strip.keyAction(key, shiftKey) ?? KEYS[key];
  }
  // A control that has the focus keeps the keys that work it.
  const pressable = target instanceof Element && target.matches("button, summary");
  return target === $("widths") || (pressable && key === "Enter") ? undefined : KEYS[key];
}

/** @type {(event: PointerEvent) => void} */
function hover(event) {
  if (event.pointerType === "touch") return;
  const box = canvas.boxAt(event.offsetX, event.offsetY);
  if (box !== state.hovered) {
    unhover();
    state.hovered = box;
    $("canvas").style.cursor = box ? "pointer" : "";
    if (box) $("tip").replaceChildren(element("b", box.name), definitions(details(box)));
    point();
  }
  if (box) placeTip(event);
}

/** @type {(event: MouseEvent) => void} */
function click(event) {
  const box = canvas.boxAt(event.offsetX, event.offsetY);
  if (!box) return;
  zoomTo(box);
  state.selected = box;
  address.write(view);
}

function listenToControls() {
  for (const [id, key] of Object.entries(BUTTONS)) {
    $(id).onclick = event => {
      if (event.detail) $("scroller").focus(); // by the mouse, so Enter should zoom
      KEYS[key]();
      address.write(view, gestureOf(key));
    };
  }
  $("search").oninput = () => {
    update({ search: $("search").value });
    address.write(view, "typing");
  };
  $("widths").onchange = () => {
    update({ widths: $("widths").value });
    address.write(view);
  };
  $("help").onclick = () => $("help").close();
}

function listen() {
  listenToControls();
  document.onkeydown = event => {
    const action = keyAction(event);
    if (!action) return;
    event.preventDefault();
    action();
    // Browsers refuse addresses that come as fast as a key repeats.
    if (!event.repeat) address.write(view, gestureOf(event.key));
    else document.onkeyup = () => {
      document.onkeyup = null;
      address.write(view, gestureOf(event.key));
    };
  };
  $("canvas").onpointermove = hover;
  $("canvas").onclick = click;
  $("canvas").onpointerleave = () => { unhover(); point(); };
  $("scroller").onscroll = () => { unhover(); draw(); };
  prefersDark.onchange = () => setDark(prefersDark.matches);
  window.onpopstate = () => update(address.read());
  window.onresize = () => {
    $("frame").style.minHeight = "";
    update({});
  };
  // The text around the graph changes its height.
  new ResizeObserver(() => {
    if (canvas.height === $("scroller").clientHeight) return;
    canvas.show(canvas.layout, canvas.downwards);
    if (state.selected && !state.hovered) canvas.reveal(state.selected.row);
    draw();
  }).observe($("scroller"));
}

const strip = timeline && new Strip($("strip"), timeline, update, () => address.write(view));
showCaption();
setDark(state.dark);
update(address.read());
listen();
$("scroller").focus();
