// SPDX-License-Identifier: GPL-2.0
// When the samples were taken. Times are in ms since the start.
//
// Time is cut into ticks. For each, data.timeline.samples gives the number of
// stacks seen, and for each of those twice its distance from the one before. If
// that is odd, the stack's count is the next of .counts, and otherwise 1.
// A thread at rest is in .runs instead: a time, a stack, how many samples came
// .interval apart from then on, and the count of each.

/** @typedef {{start: number, length: number, count: number, cause: string}} Pause */
/** @typedef {{total: number, matched: number, excess: number, method: number}} Column */

const WIDE = 10; // columns that are also judged together
const ENOUGH = 200; // samples in a column, for it to be judged only alone

class Timeline {
  /**
   * @param {any} source
   * @param {Stacks} stacks
   */
  constructor(source, stacks) {
    this.stacks = stacks;
    this.epoch = source.start; // in local time
    this.tick = source.tick;
    this.length = source.ticks * source.tick;
    this.recorded = Math.min(source.recorded || this.length, this.length);
    this.interval = source.interval;
    this.runs = source.runs;
    /** @type {Pause[]} */
    this.pauses = source.pauses.map(([start, length, count, cause]) =>
      ({ start, length, count, cause }));
    this.leafMethod = stacks.leaves.map(leaf => stacks.method[stacks.frame[leaf]]);
    this.first = new Int32Array(source.ticks + 1); // each tick's first entry
    this.stack = new Int32Array(source.entries);
    this.count = new Float64Array(source.entries);
    this.readSamples(source);
    this.whole = data.sides[0].samples;
    // The count of all, and of each innermost method, in an average ms.
    this.usual = new Float64Array(stacks.names.length);
    this.whole.forEach((count, i) => { this.usual[this.leafMethod[i]] += count / this.recorded; });
    this.usualTotal = this.usual.reduce((sum, rate) => sum + rate, 0);
    this.perSample = source.perSample;
  }

  /** @type {(source: {samples: string, counts: number[], ticks: number}) => void} */
  readSamples({ samples, counts, ticks }) {
    const next = numberReader(samples);
    for (let tick = 0, entry = 0, given = 0; tick < ticks; tick++) {
      for (let left = next(), stack = 0; left > 0; left--) {
        const code = next();
        this.stack[entry] = stack += code >> 1;
        this.count[entry++] = code & 1 ? counts[given++] : 1;
      }
      this.first[tick + 1] = entry;
    }
  }

  /**
   * The whole ticks of a span that lie in the recording; null for none, or all.
   * @type {(span: number[] | null) => number[] | null}
   */
  clip(span) {
    if (!span) return null;
    const from = Math.max(0, Math.floor(span[0] / this.tick) * this.tick);
    const to = Math.min(this.length, Math.ceil(span[1] / this.tick) * this.tick);
    return from < to && to - from < this.length ? [from, to] : null;
  }

  /**
   * Calls `visit` for the samples of each step of a span, one step after another.
   * @param {number[]} span
   * @param {number} step
   * @param {(stack: number, count: number) => void} visit
   * @param {(length: number) => void} [finish] called after each step
   */
  each([from, to], step, visit, finish) {
    const { first, stack, count, runs, interval, tick } = this;
    const firstAt = ms => first[Math.max(0, Math.min(first.length - 1, ms / tick))];
    let resting = [];
    for (let start = from, run = 0; start < to; start += step) {
      const end = Math.min(start + step, to);
      for (let entry = firstAt(start), last = firstAt(end); entry < last; entry++)
        visit(stack[entry], count[entry]);
      while (run < runs.length && runs[run][0] < end) resting.push(runs[run++]);
      resting = resting.filter(([since, which, repeats, each]) => {
        const before = ms => Math.max(0, Math.min(repeats, Math.ceil((ms - since) / interval)));
        if (before(end) > before(start)) visit(which, (before(end) - before(start)) * each);
        return before(end) < repeats;
      });
      finish?.(end - start);
    }
  }

  /**
   * Each stack's count in a span.
   * @type {(span: number[]) => Float64Array}
   */
  counts(span) {
    const counts = new Float64Array(this.whole.length);
    this.each(span, Infinity, (stack, count) => { counts[stack] += count; });
    return counts;
  }

  /**
   * The counts outside a span, scaled to its length, so that steady work is no change.
   * @type {(span: number[], inside: Float64Array) => Float64Array}
   */
  rest([from, to], inside) {
    // Between files there may be time in which nothing was recorded.
    const others = this.recorded > to - from ? this.recorded : this.length;
    const scale = (to - from) / (others - (to - from));
    return inside.map((count, stack) => {
      const outside = this.whole[stack] - count;
      return outside > 1e-6 * count ? outside * scale : 0;
    });
  }

  /**
   * How far a count is above what is usual and what chance explains.
   * @type {(count: number, usual: number) => number}
   */
  excess(count, usual) {
    return count - usual - 4 * Math.sqrt(this.perSample * (usual + this.perSample));
  }

  /**
   * Sums up each step of a range. On a host with no idle CPU a spike adds no
   * samples, so the excess is the total's or one innermost method's, if greater.
   * A step may hold too few samples to tell a spike from chance, so it also gets
   * its part of the excess of a wider one.
   * @type {(range: number[], step: number, marked: Uint8Array | null) => Column[]}
   */
  columns(range, step, marked) {
    const sparse = this.usualTotal * step < ENOUGH * this.perSample;
    return this.judge(range, step, marked, sparse ? this.judge(range, WIDE * step, null, []) : []);
  }

  /**
   * @param {number[]} range
   * @param {number} step
   * @param {Uint8Array | null} marked
   * @param {(Column & {part: number})[]} wider
   * @return {(Column & {part: number})[]} `part`: of `method`'s samples, those in excess
   */
  judge(range, step, marked, wider) {
    const byMethod = new Float64Array(this.usual.length);
    const columns = [];
    const seen = [];
    let total = 0;
    let matched = 0;

    this.each(range, step, (stack, count) => {
      const method = this.leafMethod[stack];
      if (!byMethod[method]) seen.push(method);
      byMethod[method] += count;
      total += count;
      if (marked?.[stack]) matched += count;
    }, length => {
      const column = { total, matched, excess: 0, method: -1, part: 0 };
      const wide = wider[Math.floor(columns.length / WIDE)];
      for (const method of seen.splice(0)) {
        const count = byMethod[method];
        const excess = Math.max(this.excess(count, this.usual[method] * length),
          method === wide?.method ? count * wide.part : 0);
        if (excess > column.excess) Object.assign(column, { excess, method, part: excess / count });
        byMethod[method] = 0;
      }
      column.excess = Math.max(column.excess, this.excess(total, this.usualTotal * length));
      columns.push(column);
      total = matched = 0;
    });
    return columns;
  }

  /** @type {(span: number[]) => Pause[]} */
  pausesIn([from, to]) {
    return this.pauses.filter(({ start, length }) => start < to && start + length >= from);
  }

  /**
   * The time of day where it was recorded, as exactly as steps of `step` need.
   * @type {(ms: number, step: number) => string}
   */
  clock(ms, step) {
    const text = new Date(this.epoch + ms).toISOString();
    const end = step % 1000 === 0 ? 19 : step % 100 === 0 ? 21 : step % 10 === 0 ? 22 : 23;
    return text.slice(this.length > 864e5 ? 5 : 11, end).replace("T", " ");
  }
}
