// SPDX-License-Identifier: GPL-2.0
// The profile, as a call tree in flat arrays.
//
// A frame is an index into data.names and data.kinds; frames of one name are
// adjacent. data.stacks gives each stack, in depth-first order, as the number
// of frames it shares with the one before, the number that follow, and those.
// data.sides holds a count for each stack: once, or for before and after.

/** @typedef {{self: Float64Array, total: Float64Array}} Weights */

/**
 * Returns a function that reads the next number of `text`.
 * @type {(text: string) => () => number}
 */
function numberReader(text) {
  let at = 0;
  return () => {
    for (let number = 0, shift = 0; ; shift += 5) {
      const digit = text.charCodeAt(at++) - 63;
      number |= (digit & 31) << shift;
      if (!(digit & 32)) return number;
    }
  };
}

/** Node 0 is the root, and a node's descendants lie between it and its `end`. */
class Stacks {
  /** @param {any} data */
  constructor(data) {
    const size = data.nodes + 1;
    this.frame = new Int32Array(size);
    this.parent = new Int32Array(size);
    this.end = new Int32Array(size);
    this.depth = new Int32Array(size);
    this.height = new Int32Array(size);
    this.leaves = new Int32Array(data.sides[0].samples.length);
    this.used = new Uint8Array(data.names.length);
    this.readFrames(data);
    this.readStacks(data.stacks);
    this.measure();
    this.sides = data.sides.map(side => this.weigh(side.samples));
    this.weighWhole();
  }

  /** A single profile is both its own before and its own after. */
  weighWhole() {
    /** @type {Weights} */
    this.before = this.sides[0];
    /** @type {Weights} */
    this.after = this.sides.at(-1);
  }

  /** @type {(before: Float64Array, after: Float64Array) => void} */
  weighParts(before, after) {
    this.after = this.weigh(after);
    this.before = before === after ? this.after : this.weigh(before);
  }

  /** @type {(data: {names: string[], kinds: string, kindNames: string[]}) => void} */
  readFrames({ names, kinds, kindNames }) {
    const next = numberReader(kinds);
    this.names = names;
    this.kinds = names.map(name => {
      const kind = kindNames[next()];
      return kind === "native" && name.includes("::") ? "cpp" : kind;
    });
    // The first frame with the same name: a method is one box, however it ran.
    this.method = new Int32Array(names.length);
    for (let frame = 1; frame < names.length; frame++)
      this.method[frame] = names[frame] === names[frame - 1] ? this.method[frame - 1] : frame;
  }

  /** @type {(text: string) => void} */
  readStacks(text) {
    const { frame, parent, depth, leaves, used } = this;
    const next = numberReader(text);
    const path = [0];
    let node = 0;

    for (let stack = 0; stack < leaves.length; stack++) {
      let level = next();
      for (let fresh = next(); fresh > 0; fresh--) {
        frame[++node] = next();
        used[frame[node]] = 1;
        parent[node] = path[level];
        depth[node] = ++level;
        path[level] = node;
      }
      leaves[stack] = path[level];
    }
  }

  measure() {
    const { parent, end, height } = this;
    for (let node = parent.length - 1; node > 0; node--) {
      const up = parent[node];
      end[node] ||= node + 1;
      end[up] ||= end[node];
      height[up] = Math.max(height[up], height[node] + 1);
    }
  }

  /** @type {(samples: ArrayLike<number>) => Weights} */
  weigh(samples) {
    const self = new Float64Array(this.frame.length);
    this.leaves.forEach((leaf, stack) => { self[leaf] += samples[stack]; });
    const total = self.slice();
    for (let node = total.length - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return { self, total };
  }

  /**
   * For each node, whether it or a caller has a marked frame.
   * @type {(marks: boolean[]) => Uint8Array}
   */
  markedAbove(marks) {
    const { frame, parent } = this;
    const marked = new Uint8Array(frame.length);
    for (let node = 1; node < frame.length; node++)
      marked[node] = marked[parent[node]] || +marks[frame[node]];
    return marked;
  }

  /**
   * For each node, whether it or a callee has a marked frame, and some weight.
   * @type {(marks: boolean[], weightOf: (node: number) => number) => Uint8Array}
   */
  markedBelow(marks, weightOf) {
    const { frame, parent } = this;
    const marked = new Uint8Array(frame.length);
    for (let node = frame.length - 1; node > 0; node--) {
      if (marked[node] || (marks[frame[node]] && weightOf(node)))
        marked[node] = marked[parent[node]] = 1;
    }
    return marked;
  }

  /** @type {(marks: boolean[]) => Uint8Array} */
  markedStacks(marks) {
    const marked = this.markedAbove(marks);
    return Uint8Array.from(this.leaves, leaf => marked[leaf]);
  }

  /**
   * The share of a side's samples that hold a marked frame.
   * @type {(marks: boolean[], side: Weights) => number}
   */
  share(marks, { total }) {
    let sum = 0;
    for (let node = 1; node < total.length; ) {
      const marked = marks[this.frame[node]];
      if (marked) sum += total[node];
      node = marked ? this.end[node] : node + 1;
    }
    return sum / (total[0] || 1);
  }

  /** Maps each kind of frame that occurs to the share of samples that end in it. */
  kindShares() {
    const shares = new Map();
    const { self, total } = this.after;
    this.kinds.forEach((kind, frame) => this.used[frame] && shares.set(kind, 0));
    for (const leaf of this.leaves) {
      const kind = this.kinds[this.frame[leaf]];
      shares.set(kind, shares.get(kind) + self[leaf] / (total[0] || 1));
    }
    return shares;
  }
}
