// SPDX-License-Identifier: GPL-2.0
// What a search means, and which boxes it finds, however narrow they are.

/** @type {(text: string) => string} */
function quote(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Names are full of $, [ and (, so a pattern is text if any name holds it. Only
 * otherwise is it a regular expression or, failing that, a pattern as for -I.
 * @type {(pattern: string, names: string[]) => {marks: boolean[], note: string, valid: boolean}}
 */
function matchNames(pattern, names) {
  const flags = /[A-Z]/.test(pattern) ? "" : "i";
  const attempt = (source, note = "") => {
    const regex = new RegExp(source, flags);
    return { marks: names.map(name => regex.test(name)), note, valid: true };
  };
  const literal = quote(pattern).replaceAll("\\.", "[./]");
  const text = attempt(literal, /[\\^*+?()[\]{}|]|\$$/.test(pattern) ? " as text" : "");

  // "[unknown]" is a marker even where there is none, and not a set of letters.
  if (text.marks.includes(true) || /^\[[^\]]*\]$/.test(pattern)) return text;
  try {
    // As an anchor, the $ of "Outer$Inner" could never match.
    return attempt(pattern.replace(/\\.|\$(?=[^|)])/g, token => (token === "$" ? "\\$" : token)));
  } catch {
    if (!pattern.includes("*")) return { ...text, valid: false };
    const wild = attempt(`^${literal.replace(/(\\\*)+/g, ".*").replaceAll("\\?", ".")}$`);
    return { ...wild, valid: pattern.startsWith("*") || wild.marks.includes(true) };
  }
}

/** Numbers distinct paths of methods, as a Box for each would take too much memory. */
class Paths {
  /** @param {number} most */
  constructor(most) {
    this.parent = new Int32Array(most + 1);
    this.method = new Int32Array(most + 1);
    this.first = new Int32Array(most + 1);
    this.weight = new Float64Array(most + 1);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(1.5 * most + 2)));
    this.last = 0; // path 0 is empty
  }

  /** @type {(parent: number, method: number) => number} */
  create(parent, method) {
    this.parent[++this.last] = parent;
    this.method[this.last] = method;
    return this.last;
  }

  /** @type {(parent: number, method: number) => number} */
  lookUp(parent, method) {
    const mask = this.slots.length - 1;
    let slot = (Math.imul(parent, 0x9e3779b1) ^ Math.imul(method, 0x85ebca6b)) >>> 4 & mask;

    for (let path; (path = this.slots[slot]); slot = (slot + 1) & mask)
      if (this.parent[path] === parent && this.method[path] === method) return path;
    return (this.slots[slot] = this.create(parent, method));
  }

  /** @type {(parent: number, method: number, weight: number) => number} */
  extend(parent, method, weight) {
    // Most paths go on in one way only, and hashing those would be most of the cost.
    const first = (this.first[parent] ||= this.create(parent, method));
    const path = this.method[first] === method ? first : this.lookUp(parent, method);
    this.weight[path] += weight;
    return path;
  }

  /** @type {(path: number) => number[]} */
  methods(path) {
    const methods = [];
    for (; path; path = this.parent[path]) methods.push(this.method[path]);
    return methods.reverse();
  }
}

/** The boxes of the whole graph whose frames are marked. */
class Matches {
  /**
   * @param {Stacks} stacks
   * @param {boolean[]} marks for each frame
   * @param {boolean} reverse
   * @param {(box: {before: number, after: number}) => number} weigh
   */
  constructor(stacks, marks, reverse, weigh) {
    const part = reverse ? "self" : "total";
    const [before, after] = [stacks.before[part], stacks.after[part]];
    const weightOf = node => weigh({ before: before[node], after: after[node] });

    this.marks = marks;
    // For each node, whether it matches or a match lies beyond it.
    this.leads = reverse ? stacks.markedAbove(marks) : stacks.markedBelow(marks, weightOf);
    this.paths = reverse ? this.fromLeaves(stacks, weightOf) : this.fromRoot(stacks, weightOf);
    this.found = [];
    for (let path = 1; path <= this.paths.last; path++)
      if (marks[this.paths.method[path]]) this.found.push(path);
    this.at = -1;
  }

  /** @type {(stacks: Stacks, weightOf: (node: number) => number) => Paths} */
  fromRoot({ frame, method, depth, end }, weightOf) {
    const paths = new Paths(frame.length);
    const byDepth = [0];
    for (let node = 1; node < frame.length; ) {
      if (this.leads[node]) {
        const level = depth[node];
        byDepth[level] = paths.extend(byDepth[level - 1], method[frame[node]], weightOf(node));
      }
      node = this.leads[node] ? node + 1 : end[node];
    }
    return paths;
  }

  /** @type {(stacks: Stacks, weightOf: (node: number) => number) => Paths} */
  fromLeaves({ frame, method, depth, parent, leaves }, weightOf) {
    const starts = leaves.filter(leaf => this.leads[leaf] && weightOf(leaf));
    const paths = new Paths(starts.reduce((sum, leaf) => sum + depth[leaf], 0));
    for (const leaf of starts) {
      const weight = weightOf(leaf);
      for (let node = leaf, path = 0; this.leads[node]; node = parent[node])
        path = paths.extend(path, method[frame[node]], weight);
    }
    return paths;
  }

  /** @type {(box: Box) => boolean} */
  within(box) {
    return box.members.some((node, i) => i % 2 === 0 && this.leads[node]);
  }

  /**
   * Goes to the next match, widest first, or the previous, and gives its path.
   * @type {(step: number) => number[]}
   */
  step(step) {
    const { found, paths } = this;
    if (this.at < 0) found.sort((a, b) => paths.weight[b] - paths.weight[a]);
    this.at = (found.length + (this.at < 0 ? Math.min(step, 0) : this.at + step)) % found.length;
    return paths.methods(found[this.at]);
  }
}
