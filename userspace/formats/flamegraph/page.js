// SPDX-License-Identifier: GPL-2.0
// The page's state. `view` is what the user has asked for, and is in the address;
// `state` is what follows from it, and what the mouse and keys are on.

const READABLE = 100; // pixels
const WIDTHS = {
  both: box => box.before + box.after,
  before: box => box.before,
  after: box => box.after,
};

const stacks = new Stacks(data);
const timeline = data.timeline && new Timeline(data.timeline, stacks);
const canvas = new Canvas($("scroller"), $("extent"), $("canvas"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const address = new Address({
  reverse: data.reverse,
  inverted: data.inverted,
  widths: "both",
  search: "",
  zoom: [],
  span: null,
  compare: false,
  range: null,
});

/** @type {View} */
let view = null;
const state = {
  dark: prefersDark.matches,
  root: null,
  zoom: null, // as far along view.zoom as there are samples
  earlierZooms: [],
  selected: null,
  hovered: null,
  copied: null,
  search: null,
  matches: null,
  largestChange: 0,
  drawing: 0,
};

/** @type {(box: {before: number, after: number}) => number} */
function weigh(box) {
  return WIDTHS[sideNames() ? view.widths : "after"](box);
}

/** @returns {Box} */
function current() {
  return state.hovered ?? state.selected ?? state.zoom;
}

/** @type {(box: Box) => string} */
function fill(box) {
  if (sideNames())
    return changePaint((box.after - box.before) / (state.largestChange || 1), state.dark);
  return paint(state.matches?.marks[box.method] ? MATCH : kindColour(box), state.dark);
}

/** Shows which boxes the mouse and the keyboard are on. */
function point() {
  canvas.outline($("hovered"), state.hovered);
  canvas.outline($("selected"), state.selected);
  showStatus(current());
}

function unhover() {
  state.hovered = null;
  $("tip").hidden = true;
}

function drawNow() {
  const { matches, zoom } = state;
  cancelAnimationFrame(state.drawing);
  state.drawing = 0;
  canvas.draw({
    fill,
    matches,
    framed: box => Boolean(sideNames() && matches?.marks[box.method]),
    faded: box => (matches ? !matches.marks[box.method] : box.row < zoom.row),
    fadedInk: state.dark ? "#c3c8d0" : "#585e66",
    accent: themeColour("accent"),
  });
  point();
}

/** Draws once before the next paint, however often it is asked. */
function draw() {
  state.drawing ||= requestAnimationFrame(drawNow);
}

function layOut() {
  state.zoom = state.root.follow(view.zoom, weigh);
  const layout = new Layout(state.zoom, canvas.width, weigh);

  state.largestChange = sideNames() ? layout.largestChange() : 0;
  if (state.selected && !layout.find(state.selected)) state.selected = null;
  $("empty").hidden = weigh(state.root) > 0;
  unhover();
  showControls();
  showLegend();
  canvas.show(layout, view.reverse !== view.inverted);
  draw();
}

function weighSpan() {
  const inside = view.span && timeline.counts(view.span);
  if (!inside) stacks.weighWhole();
  else stacks.weighParts(view.compare ? timeline.rest(view.span, inside) : inside, inside);
}

/**
 * Changes the view, and works out again just what that outdates.
 * @type {(changes: Partial<View>) => void}
 */
function update(changes) {
  const old = view;
  const changed = (...keys) => !old || keys.some(key => `${old[key]}` !== `${view[key]}`);

  view = { ...old, ...changes };
  view.span = timeline?.clip(view.span) ?? null;
  view.range = timeline?.clip(view.range) ?? null;
  view.compare &&= Boolean(view.span);
  if (changed("span", "compare")) weighSpan();
  if (changed("span", "compare", "reverse")) {
    state.root = Box.root(stacks, view.reverse);
    state.selected = null;
  }
  if (changed("reverse")) state.earlierZooms = [];
  if (changed("search"))
    state.search = view.search.trim() ? matchNames(view.search.trim(), stacks.names) : null;
  if (changed("span", "compare", "reverse", "search", "widths")) {
    state.matches = state.search && new Matches(stacks, state.search.marks, view.reverse, weigh);
    showMatches();
  }
  strip?.show(view, state.search?.marks);
  layOut();
  if (changed("zoom", "reverse")) canvas.startAt(state.zoom.row);
}

/** @type {(box: Box) => void} */
function zoomTo(box) {
  if (box !== state.zoom) state.earlierZooms.push(view.zoom);
  update({ zoom: box.path });
  canvas.startAt(box.row);
}

function zoomBack() {
  update({ zoom: state.earlierZooms.pop() ?? state.zoom.parent?.path ?? [] });
}

/**
 * Puts the keyboard on a box. If that is under `least` pixels wide, it zooms to
 * the outermost caller that makes it readable.
 * @type {(box: Box | undefined, least?: number) => void}
 */
function select(box, least = NARROWEST) {
  if (!box) return;
  if (!(canvas.layout.find(box)?.width >= least)) {
    let zoom = box;
    while (zoom.parent && weigh(box) / weigh(zoom.parent) * canvas.width >= READABLE)
      zoom = zoom.parent;
    zoomTo(zoom);
  }
  unhover();
  state.selected = box;
  canvas.reveal(box.row);
  draw();
}

/** @type {(step: number) => void} */
function nextMatch(step) {
  if (!state.matches?.found.length) return;
  const box = state.root.follow(state.matches.step(step), weigh);
  select(box, READABLE / 4);
  canvas.reveal(box.row + 3);
  canvas.reveal(box.row);
  showMatches();
}

/** @type {(dark: boolean) => void} */
function setDark(dark) {
  state.dark = dark;
  document.documentElement.classList.toggle("dark", dark);
  if (view) update({});
}
