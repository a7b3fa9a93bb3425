// SPDX-License-Identifier: GPL-2.0
// The boxes of the graph, and where they lie. Most of a large profile is too
// narrow to see, so a box works out its children only when it is drawn.

const NARROWEST = 0.5; // pixels

/** @typedef {{box: Box, x: number, width: number}} Cell */
/** @typedef {(box: Box) => number} Weigh */

/** The nodes of one method that lie on one path, from the root or from a leaf. */
class Box {
  /**
   * @param {Stacks} stacks
   * @param {boolean} reverse
   * @param {Box | null} parent
   * @param {number} method
   */
  constructor(stacks, reverse, parent, method) {
    this.stacks = stacks;
    this.reverse = reverse;
    this.parent = parent;
    this.method = method;
    /** @type {number} */
    this.row = parent ? parent.row + 1 : 0;
    this.height = 0;
    this.before = 0;
    this.after = 0;
    // Samples in which no frame lies beyond this one.
    this.ownBefore = 0;
    this.ownAfter = 0;
    this.kinds = {};
    // Pairs: a node, and the node whose samples it carries (in reverse, a leaf).
    this.members = [];
    this.expanded = null;
  }

  /** @type {(stacks: Stacks, reverse: boolean) => Box} */
  static root(stacks, reverse) {
    const root = new Box(stacks, reverse, null, -1);
    root.before = stacks.before.total[0];
    root.after = stacks.after.total[0];
    root.height = stacks.height[0];
    root.members = [0, 0];
    return root;
  }

  get name() {
    return this.parent ? this.stacks.names[this.method] : "all";
  }

  /** The methods from the root to here. */
  get path() {
    const methods = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) methods.push(box.method);
    return methods.reverse();
  }

  /**
   * Goes along a path for as long as its boxes have any width.
   * @type {(path: number[], weigh: Weigh) => Box}
   */
  follow(path, weigh) {
    let box = /** @type {Box} */ (this);
    for (const method of path) {
      const next = box.children.find(child => child.method === method);
      if (!next || !weigh(next)) break;
      box = next;
    }
    return box;
  }

  /** @type {(weigh: Weigh) => Box | undefined} */
  widestChild(weigh) {
    return this.children.reduce(
      (best, box) => (weigh(box) > (best ? weigh(best) : 0) ? box : best), undefined);
  }

  /** The way it ran most. */
  get kind() {
    let best = "origin";
    for (const kind in this.kinds)
      if (this.kinds[kind] > (this.kinds[best] ?? -1)) best = kind;
    return best;
  }

  /** @type {(node: number, carrier: number) => void} */
  add(node, carrier) {
    const { before, after, kinds, frame, depth, height } = this.stacks;
    const kind = kinds[frame[node]];
    const samples = (this.reverse ? after.self : after.total)[carrier];

    this.members.push(node, carrier);
    this.before += (this.reverse ? before.self : before.total)[carrier];
    this.after += samples;
    this.kinds[kind] = (this.kinds[kind] ?? 0) + samples;
    this.height = Math.max(this.height, this.reverse ? depth[node] - 1 : height[node]);
    if (!this.reverse) {
      this.ownBefore += before.self[node];
      this.ownAfter += after.self[node];
    }
  }

  /**
   * Visits all that lies one step beyond this box.
   * @type {(visit: (node: number, carrier: number) => void) => void}
   */
  step(visit) {
    const { parent, end, leaves } = this.stacks;
    if (this.reverse && !this.parent) {
      for (const leaf of leaves) visit(leaf, leaf);
      return;
    }
    for (let i = 0; i < this.members.length; i += 2) {
      const node = this.members[i];
      if (!this.reverse)
        for (let child = node + 1; child < end[node]; child = end[child]) visit(child, child);
      else if (parent[node])
        visit(parent[node], this.members[i + 1]);
    }
  }

  /** @returns {Box[]} */
  get children() {
    if (this.expanded) return this.expanded;
    const { method, frame, before, after } = this.stacks;
    const part = this.reverse ? "self" : "total";
    const boxes = new Map();
    let box = null;

    this.step((node, carrier) => {
      const key = method[frame[node]];
      if (!after[part][carrier] && !before[part][carrier]) return;
      if (box?.method !== key) box = boxes.get(key);
      if (!box) boxes.set(key, box = new Box(this.stacks, this.reverse, this, key));
      box.add(node, carrier);
    });
    // Callees stay in the alphabetical order that people compare graphs by.
    this.expanded = [...boxes.values()].sort((a, b) =>
      (this.reverse && b.before + b.after - a.before - a.after) || a.method - b.method);
    return this.expanded;
  }
}

/** Rows of cells, with `zoom` and its ancestors at the full width. */
class Layout {
  /**
   * @param {Box} zoom
   * @param {number} width
   * @param {Weigh} weigh
   */
  constructor(zoom, width, weigh) {
    this.zoom = zoom;
    this.weigh = weigh;
    this.scale = width / (weigh(zoom) || 1);
    this.rows = [];
    for (let box = zoom; box; box = box.parent) this.rows.push([{ box, x: 0, width }]);
    this.rows.reverse();
    this.slivers = []; // by row: the cells that are too narrow to draw
    this.crowds = []; // by row: stretches of those

    // Rows far from the zoom are laid out when they are scrolled to.
    const nearby = zoom.row + 256;
    this.size = this.row(nearby).length ? zoom.row + zoom.height + 1 : this.rows.length - 1;
  }

  /** @type {(index: number) => Cell[]} */
  row(index) {
    while (this.rows.length <= index && this.rows.at(-1).length) this.addRow();
    return this.rows[index] ?? [];
  }

  addRow() {
    const row = [];
    const crowds = [];
    const slivers = this.slivers[this.rows.length] = [];
    for (let { box: parent, x } of this.rows.at(-1)) {
      let crowd = null;
      for (const box of parent.children) {
        const width = this.weigh(box) * this.scale;
        if (width >= NARROWEST) {
          row.push({ box, x, width });
          crowd = null;
        } else if (width) {
          slivers.push({ box, x, width });
          if (!crowd) crowds.push(crowd = { x, width: 0 });
          crowd.width += width;
        }
        x += width;
      }
    }
    this.crowds[this.rows.length] = crowds.filter(crowd => crowd.width >= NARROWEST);
    this.rows.push(row);
  }

  /** @type {(box: Box) => Cell | undefined} */
  find(box) {
    return this.row(box.row).find(cell => cell.box === box);
  }

  /** Of the frames that are laid out, from the zoom on. */
  largestChange() {
    return this.rows.slice(Math.max(1, this.zoom.row)).flat()
      .reduce((most, { box }) => Math.max(most, Math.abs(box.after - box.before)), 0);
  }
}
