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
const INK = "#101418";
const FLAG = 3; // the width of the mark on a match that is too narrow to draw

/**
 * @typedef {object} Style
 * @property {(box: Box) => string} fill
 * @property {(box: Box) => boolean} faded
 * @property {(box: Box) => boolean} framed
 * @property {Matches | null} matches
 * @property {string} fadedInk
 * @property {string} accent
 */

class Canvas {
  /**
   * @param {HTMLElement} scroller
   * @param {HTMLElement} extent
   * @param {HTMLCanvasElement} canvas
   */
  constructor(scroller, extent, canvas) {
    this.scroller = scroller;
    this.extent = extent;
    this.canvas = canvas;
    /** @type {CanvasRenderingContext2D & {roundRect?: (...box: number[]) => void}} */
    this.context = canvas.getContext("2d");
    this.layout = null;
    this.downwards = false;
    this.scrolled = 0;
    this.flags = []; // by row: the narrow cells that hold a match
  }

  get width() {
    return this.extent.clientWidth;
  }

  /** The distance that is scrolled, away from the root. */
  get offset() {
    const { scrollTop, clientHeight } = this.scroller;
    // A change of height scrolls too, until show() has caught up with it.
    if (clientHeight === this.height)
      this.scrolled = this.downwards ? scrollTop : this.slack - scrollTop;
    return this.scrolled;
  }

  set offset(pixels) {
    this.scroller.scrollTop = this.downwards ? pixels : this.slack - pixels;
    this.scrolled = Math.max(0, Math.min(this.slack, pixels));
  }

  /**
   * Keeps the rows where they are, as far as the new ones allow.
   * @type {(layout: Layout, downwards: boolean) => void}
   */
  show(layout, downwards) {
    const { offset } = this;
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

  /** @type {(row: number) => void} */
  reveal(row) {
    const start = row * ROW;
    this.offset = Math.min(start, Math.max(this.offset, start + ROW + 2 * MARGIN - this.height));
  }

  /**
   * Leaves a few rows in view on the root's side of `row`.
   * @type {(row: number) => void}
   */
  startAt(row) {
    this.offset = (row - 4) * ROW;
  }

  /** @type {(row: number) => number} */
  top(row) {
    const distance = MARGIN + row * ROW - Math.round(this.offset);
    return this.downwards ? distance : this.height - distance - ROW;
  }

  /** @type {(x: number, y: number) => Box | undefined} */
  boxAt(x, y) {
    const distance = (this.downwards ? y : this.height - y) + this.offset - MARGIN;
    const row = Math.floor(distance / ROW);
    const flag = this.flags[row]?.find(cell => Math.abs(x - cell.x) <= FLAG);
    if (!this.layout.weigh(this.layout.zoom)) return undefined;
    return (flag ?? this.layout.row(row).find(cell => x >= cell.x && x < cell.x + cell.width))?.box;
  }

  /** @type {(style: Style) => void} */
  draw(style) {
    const { context, layout } = this;
    const ratio = window.devicePixelRatio;
    const first = Math.max(0, Math.floor((this.offset - MARGIN) / ROW));

    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    this.flags = [];
    if (!layout.weigh(layout.zoom)) return;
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
      if (style.matches) this.drawFlags(row, style);
    }
    if (style.matches) this.drawBeyond(style);
  }

  /**
   * Marks the narrow matches of a row, and the slivers under which one lies.
   * @type {(row: number, style: Style) => void}
   */
  drawFlags(row, { matches, accent }) {
    const { context, layout } = this;

    this.flags[row] = [
      ...layout.row(row).filter(({ box, width }) => width < FLAG && matches.marks[box.method]),
      ...(layout.slivers[row] ?? []).filter(({ box }) => matches.within(box)),
    ];
    context.globalAlpha = 1;
    context.fillStyle = accent;
    for (const { x } of this.flags[row])
      context.fillRect(Math.round(x) - 1, this.top(row), FLAG, ROW - 1);
  }

  /**
   * Marks, at the window's edge, where matches lie in the rows that are out of view.
   * @type {(style: Style) => void}
   */
  drawBeyond({ matches, accent }) {
    const row = Math.ceil((this.offset + this.height - MARGIN) / ROW);
    const cells = [...this.layout.row(row), ...this.layout.slivers[row] ?? []];

    this.context.globalAlpha = 1;
    this.context.fillStyle = accent;
    for (const { x, width } of cells.filter(({ box }) => matches.within(box)))
      this.context.fillRect(x, this.downwards ? this.height - FLAG : 0, Math.max(FLAG, width), FLAG);
  }

  /**
   * Lays the element `frame` over a box, which is cheaper than drawing again.
   * @type {(frame: HTMLElement, box: Box | null) => void}
   */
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

  /** @type {(cell: Cell, y: number, style: Style) => void} */
  drawCell({ box, x, width }, y, style) {
    const { context } = this;
    const faded = style.faded(box);

    context.globalAlpha = faded ? 0.33 : 1;
    context.fillStyle = width < 6 && style.framed(box) ? style.accent : style.fill(box);
    if (width < 6) {
      context.fillRect(x, y, width * 0.85, ROW - 1);
      return;
    }
    context.beginPath();
    context.roundRect(Math.round(x), y, Math.round(x + width) - Math.round(x) - 1, ROW - 1, 2.5);
    context.fill();
    if (style.framed(box)) {
      context.strokeStyle = style.accent;
      context.lineWidth = 2;
      context.strokeRect(Math.round(x) + 1, y + 1, Math.round(width) - 3, ROW - 3);
    }
    if (width < 28) return;
    context.globalAlpha = 1;
    context.fillStyle = faded ? style.fadedInk : INK;
    context.fillText(this.fit(box, width - 9), Math.round(x) + 4, y + ROW / 2);
  }

  /**
   * A name that is too long loses its package, then its class, then its end.
   * @type {(box: Box, room: number) => string}
   */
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
