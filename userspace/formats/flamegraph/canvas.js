// SPDX-License-Identifier: GPL-2.0
// Draws the rows that are in view. The canvas is never taller than the window,
// however deep the stacks are.

const ROW = 19;
const MARGIN = 8;
const QUALIFIERS = [
  /^(?:[\w$]+\/)+|^(?:[a-z]\w*\.)+(?=[A-Z])/,
  /^[A-Z][\w$]*(?:\.|::)(?=[\w$]{4})/,
];
const FONT = '12px system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';

// Hue, saturation, and lightness in the light theme. Java is green, the kernel
// orange and so on, as in other flame graphs.
const KINDS = {
  compiled: { label: "Compiled", colour: [138, 52, 66] },
  inlined: { label: "Inlined", colour: [182, 54, 68] },
  c1: { label: "C1", colour: [84, 56, 68] },
  interpreted: { label: "Interpreted", colour: [216, 80, 80] },
  java: { label: "Java", colour: [138, 52, 66] },
  stub: { label: "Stub", colour: [258, 66, 82] },
  cpp: { label: "C++", colour: [48, 80, 68] },
  native: { label: "Native", colour: [4, 80, 77] },
  kernel: { label: "Kernel", colour: [27, 94, 67] },
  marker: { label: "Marker", colour: [30, 8, 72] },
  origin: { label: "Process or thread", colour: [215, 16, 85] },
};
const MATCH = [303, 90, 74];
const INK = "#101418";

function paint(colour, dark) {
  const [hue, saturation, lightness] = colour;
  if (dark) return `hsl(${hue} ${saturation * 0.72}% ${lightness - 12}%)`;
  return `hsl(${hue} ${saturation}% ${lightness}%)`;
}

/** Neighbours of one kind differ a little, and a name keeps its shade. */
function kindColour(box) {
  const [hue, saturation, lightness] = KINDS[box.kind].colour;
  const shade = (Math.imul(box.method, 0x9e3779b1) >>> 24) / 255 - 0.5;
  return [hue + 9 * shade, saturation, lightness + 8 * shade];
}

/** `change` runs from -1, gone, to 1, new. */
function changePaint(change, dark) {
  const strength = Math.abs(change) ** 0.7;
  const lightness = dark ? 72 - 14 * strength : 90 - 22 * strength;
  const saturation = (dark ? 68 : 86) * Math.min(1, 2.5 * strength);
  return `hsl(${change > 0 ? 6 : 213} ${saturation}% ${lightness}%)`;
}

class Canvas {
  constructor(scroller, extent, canvas) {
    this.scroller = scroller;
    this.extent = extent;
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    this.layout = null;
    this.downwards = false;
  }

  get width() {
    return this.extent.clientWidth;
  }

  /** The distance that is scrolled, away from the root. */
  get offset() {
    const { scrollTop } = this.scroller;
    return this.downwards ? scrollTop : this.slack - scrollTop;
  }

  set offset(pixels) {
    this.scroller.scrollTop = this.downwards ? pixels : this.slack - pixels;
  }

  /** Keeps the rows where they are, as far as the new ones allow. */
  show(layout, downwards) {
    const offset = this.layout ? this.offset : 0;
    const ratio = window.devicePixelRatio;

    this.layout = layout;
    this.downwards = downwards;
    this.height = this.scroller.clientHeight;
    this.slack = Math.max(0, layout.size * ROW + 2 * MARGIN - this.height);
    this.extent.style.height = `${this.height + this.slack}px`;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${this.height}px`;
    this.canvas.width = Math.round(this.width * ratio);
    this.canvas.height = Math.round(this.height * ratio);
    this.offset = offset;
  }

  reveal(row) {
    const start = row * ROW;
    this.offset = Math.min(start, Math.max(this.offset, start + ROW + 2 * MARGIN - this.height));
  }

  /** Leaves a few rows in view on the root's side of `row`. */
  startAt(row) {
    this.offset = (row - 4) * ROW;
  }

  top(row) {
    const distance = MARGIN + row * ROW - Math.round(this.offset);
    return this.downwards ? distance : this.height - distance - ROW;
  }

  boxAt(x, y) {
    const distance = (this.downwards ? y : this.height - y) + this.offset - MARGIN;
    const row = this.layout.row(Math.floor(distance / ROW));
    return row.find(cell => x >= cell.x && x < cell.x + cell.width)?.box;
  }

  /** `style` has fill(box), faded(box) and fadedInk. */
  draw(style) {
    const { context, layout } = this;
    const ratio = window.devicePixelRatio;
    const first = Math.max(0, Math.floor((this.offset - MARGIN) / ROW));

    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.font = FONT;
    context.textBaseline = "middle";
    for (let row = first; row <= first + this.height / ROW + 1; row++) {
      const y = this.top(row);
      const cells = layout.row(row);

      // Left blank, frames too narrow to draw would pass for self time.
      context.globalAlpha = 0.25;
      context.fillStyle = "#888";
      for (const { x, width } of layout.crowds[row] ?? []) context.fillRect(x, y, width, ROW - 1);
      for (const cell of cells) this.drawCell(cell, y, style);
    }
  }

  /** Lays the element `frame` over a box, which is cheaper than drawing again. */
  outline(frame, box) {
    const cell = box && this.layout.find(box);
    frame.hidden = !cell;
    if (!cell) return;
    Object.assign(frame.style, {
      left: `${Math.round(cell.x) - 1}px`,
      top: `${this.top(box.row) + this.scroller.scrollTop - 1}px`,
      width: `${cell.width + 1}px`,
      height: `${ROW + 1}px`,
    });
  }

  drawCell({ box, x, width }, y, style) {
    const { context } = this;
    const faded = style.faded(box);

    context.globalAlpha = faded ? 0.33 : 1;
    context.fillStyle = style.fill(box);
    if (width < 6) {
      context.fillRect(x, y, width * 0.85, ROW - 1);
      return;
    }
    context.beginPath();
    context.roundRect(Math.round(x), y, Math.round(x + width) - Math.round(x) - 1, ROW - 1, 2.5);
    context.fill();
    if (width < 28) return;
    context.globalAlpha = 1;
    context.fillStyle = faded ? style.fadedInk : INK;
    context.fillText(this.fit(box, width - 9), Math.round(x) + 4, y + ROW / 2);
  }

  /** A name that is too long loses its package, then its class, then its end. */
  fit(box, room) {
    const measure = text => this.context.measureText(text).width;
    let text = box.name.slice(0, 1000);

    if (measure(text) <= room) return text;
    for (const qualifier of QUALIFIERS) {
      text = text.replace(qualifier, "");
      if (measure(text) <= room) return text;
    }
    const letters = [...text];
    let length = Math.ceil(letters.length * room / measure(text));
    do text = `${letters.slice(0, length).join("")}…`;
    while (--length > 0 && measure(text) > room);
    return text;
  }
}
