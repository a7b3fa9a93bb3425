// SPDX-License-Identifier: GPL-2.0
// The heat strip: samples and pauses over time, and the span that is chosen there.

const BARS = 36; // pixels, as are these
const PAUSES = 7;
const AXIS = 15;
const GRIP = 5;
const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5,
  18e5, 36e5, 108e5, 216e5, 864e5]; // ms

/**
 * A round length of time that is at least `least`, and a multiple of `unit`.
 * @type {(least: number, unit: number) => number}
 */
function roundStep(least, unit) {
  return STEPS.find(step => step >= least && step % unit === 0) ?? Math.ceil(least / unit) * unit;
}

/** @type {(pauses: Pause[]) => string} */
function pauseText(pauses) {
  const sum = key => pauses.reduce((total, pause) => total + pause[key], 0);
  const longest = pauses.filter(pause => pause.count === 1).sort((a, b) => b.length - a.length)[0];
  const text = `${counted(sum("count"), "pause")}, ${time(sum("length") * 1e6)}`;
  if (!longest) return text;
  return text + (pauses.length > 1 ? `; longest ${time(longest.length * 1e6)}` : "") +
    (longest.cause ? ` (${longest.cause})` : "");
}

class Strip {
  /**
   * @param {HTMLCanvasElement} surface
   * @param {Timeline} timeline
   * @param {(changes: Partial<View>) => void} change
   * @param {() => void} release called as a drag ends
   */
  constructor(surface, timeline, change, release) {
    this.surface = surface;
    this.timeline = timeline;
    this.change = change;
    this.height = BARS + (timeline.pauses.length ? PAUSES : 0);
    this.drag = null;
    $("time").hidden = $("timeKeys").hidden = false;
    surface.style.height = `${this.height + AXIS}px`;
    surface.onpointerdown = event => this.press(event);
    surface.onpointermove = event => (this.drag ? this.dragTo(event) : this.hover(event));
    surface.onpointerleave = () => { $("tip").hidden = true; };
    surface.onlostpointercapture = () => {
      this.drag = null;
      release();
    };
  }

  /** @type {(ms: number) => number} */
  x(ms) {
    const [from, to] = this.range;
    return (ms - from) / (to - from) * this.width;
  }

  /** @type {(index: number) => number[]} */
  columnSpan(index) {
    const from = this.range[0] + index * this.step;
    return [from, from + this.step];
  }

  /** @type {(x: number) => number} */
  columnAt(x) {
    const index = Math.floor(x / this.width * (this.range[1] - this.range[0]) / this.step);
    return Math.max(0, Math.min(this.columns.length - 1, index));
  }

  /**
   * Cuts the time into columns that begin at round times of day.
   * @type {(from: number, to: number) => void}
   */
  divide(from, to) {
    const { timeline, marks } = this;
    // In a narrower column, one sample more or less would look like a change.
    const least = Math.min(10 * timeline.interval, (to - from) / 40);
    const step = roundStep(Math.max((to - from) / this.width, least), timeline.tick);
    const first = from - (timeline.epoch + from) % step;

    this.step = step;
    this.range = [first, first + Math.ceil((to - first) / step) * step];
    this.columns = timeline.columns(this.range, step, marks && timeline.stacks.markedStacks(marks));
  }

  /** @type {(view: View, marks: boolean[] | undefined) => void} */
  show({ span, range, compare }, marks) {
    const [from, to] = range ?? [0, this.timeline.length];
    const width = this.surface.clientWidth;

    if (`${[from, to, width]}` !== this.shown || marks !== this.marks) {
      this.shown = `${[from, to, width]}`;
      this.width = Math.max(1, width);
      this.marks = marks;
      this.divide(from, to);
    }
    this.span = span;
    $("compare").setAttribute("aria-pressed", compare);
    $("compare").disabled = $("magnify").disabled = !span;
    $("whole").disabled = !span && !range;
    $("peak").disabled = !this.columns.some(column => column.excess > 0);
    $("span").value = [span ? this.spanText(span) : "Drag to choose a span",
      ...this.pauseTexts(span ?? this.range)].join(" · ");
    this.draw();
  }

  /** @type {(span: number[]) => string} */
  spanText([from, to]) {
    const step = [1000, 100, 10, 1].find(unit =>
      (this.timeline.epoch + from) % unit === 0 && (to - from) % unit === 0);
    const clock = ms => this.timeline.clock(ms, step);
    return `${clock(from)} – ${clock(to)} (${time((to - from) * 1e6)})`;
  }

  /** @type {(span: number[]) => string[]} */
  pauseTexts(span) {
    const pauses = this.timeline.pausesIn(span);
    return pauses.length ? [pauseText(pauses)] : [];
  }

  draw() {
    const { surface, width, height } = this;
    const context = surface.getContext("2d");

    surface.width = Math.round(width * devicePixelRatio);
    surface.height = Math.round((height + AXIS) * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = themeColour("page");
    context.fillRect(0, 0, width, height);
    this.drawColumns(context);
    this.drawPauses(context);
    this.drawAxis(context);
    if (this.span) this.drawSpan(context);
  }

  /** @type {(context: CanvasRenderingContext2D) => void} */
  drawColumns(context) {
    const most = key => Math.max(...this.columns.map(column => column[key]));
    const tallest = most("total");
    const hottest = Math.max(most("excess"), 0.02 * tallest);
    const [calm, hot, accent] = ["calm", "hot", "accent"].map(themeColour);
    const snap = ms => Math.round(this.x(ms) * devicePixelRatio) / devicePixelRatio;

    this.columns.forEach(({ total, matched, excess }, index) => {
      const [left, right] = this.columnSpan(index).map(snap);
      const bar = (count, colour, alpha = 1) => {
        const height = count && Math.max(1, count / tallest * (BARS - 2));
        context.globalAlpha = alpha;
        context.fillStyle = colour;
        context.fillRect(left, BARS - height, right - left, height);
      };
      bar(total, calm);
      if (!this.marks) bar(total, hot, Math.sqrt(excess / hottest));
      else bar(matched, accent);
    });
    context.globalAlpha = 1;
  }

  /**
   * A pause that is narrower than a pixel is paler, the shorter it is than the longest.
   * @type {(context: CanvasRenderingContext2D) => void}
   */
  drawPauses(context) {
    const pauses = this.timeline.pausesIn(this.range);
    const longest = pauses.reduce((most, pause) => Math.max(most, pause.length), 1e-6);

    context.fillStyle = themeColour("pause");
    for (const { start, length } of pauses) {
      const width = this.x(start + length) - this.x(start);
      context.globalAlpha = width > 1 ? 1 : Math.max(0.2, length / longest);
      context.fillRect(Math.floor(this.x(start)), BARS + 1, Math.max(2, width), PAUSES - 1);
    }
    context.globalAlpha = 1;
  }

  /** @type {(context: CanvasRenderingContext2D) => void} */
  drawAxis(context) {
    const { timeline, range: [from, to] } = this;
    const room = 30 + 7 * timeline.clock(from, this.step).length;
    const step = roundStep((to - from) * room / this.width, 1);

    context.font = FONT.replace("12px", "11px");
    context.fillStyle = themeColour("faint");
    for (let ms = from + (step - (timeline.epoch + from) % step) % step; ms < to; ms += step) {
      const x = Math.round(this.x(ms));
      const text = timeline.clock(ms, step);
      context.fillRect(x, this.height, 1, 5);
      if (x + 4 + context.measureText(text).width < this.width)
        context.fillText(text, x + 4, this.height + AXIS - 3);
    }
  }

  /** @type {(context: CanvasRenderingContext2D) => void} */
  drawSpan(context) {
    const [left, right] = this.span.map(ms => this.x(ms));

    context.globalAlpha = 0.6;
    context.fillStyle = themeColour("panel");
    context.fillRect(0, 0, Math.max(0, left), this.height);
    context.fillRect(right, 0, this.width, this.height);
    context.globalAlpha = 1;
    context.strokeStyle = themeColour("text");
    context.lineWidth = 1.5;
    context.strokeRect(left - 1, 0.75, right - left + 2, this.height - 1.5);
  }

  /**
   * Which end of the span is at `x`, if it is wide enough to tell; otherwise -1.
   * @type {(x: number) => number}
   */
  endAt(x) {
    const ends = this.span?.map(ms => this.x(ms)) ?? [0, 0];
    return ends[1] - ends[0] > 2 * GRIP ? ends.findIndex(end => Math.abs(end - x) < GRIP) : -1;
  }

  /** @type {(event: PointerEvent) => void} */
  press(event) {
    if (event.button) return;
    const end = this.endAt(event.offsetX);
    const fixed = end < 0 ? null : this.span[1 - end];

    this.drag = end < 0 ? this.columnSpan(this.columnAt(event.offsetX)) : [fixed, fixed];
    this.surface.setPointerCapture(event.pointerId);
    if (end < 0) this.dragTo(event);
  }

  /** @type {(event: PointerEvent) => void} */
  dragTo(event) {
    const [from, to] = this.columnSpan(this.columnAt(event.offsetX));
    const span = [Math.min(this.drag[0], from), Math.max(this.drag[1], to)];
    if (`${span}` !== `${this.span}`) this.change({ span });
  }

  /** @type {(event: PointerEvent) => void} */
  hover(event) {
    const index = this.columnAt(event.offsetX);
    const span = this.columnSpan(index);
    const { total, matched, method } = this.columns[index];
    const pairs = [["Total", amount(total)]];

    if (this.marks) pairs.push(["Matched", portion(matched, total)]);
    if (method >= 0) pairs.push(["More than usual", this.timeline.stacks.names[method]]);
    pairs.push(...this.pauseTexts(span).map(text => ["Paused", text]));
    this.surface.style.cursor = this.endAt(event.offsetX) < 0 ? "" : "ew-resize";
    $("tip").replaceChildren(element("b", this.spanText(span)), definitions(pairs));
    placeTip(event);
  }

  /** Chooses the hottest column, with its neighbours that are nearly as hot. */
  selectPeak() {
    const heats = this.columns.map(column => column.excess);
    const peak = Math.max(...heats);
    let first = heats.indexOf(peak);
    let last = first;

    if (!peak) return;
    // By chance, a column in its midst may be cool.
    const hop = (from, way) => [way, 2 * way, 3 * way].find(by => heats[from + by] > peak / 5) ?? 0;
    while (hop(first, -1)) first += hop(first, -1);
    while (hop(last, 1)) last += hop(last, 1);
    this.change({ span: [this.columnSpan(first)[0], this.columnSpan(last)[1]] });
  }

  /** Shows just the span, with as much again on each side. */
  magnify() {
    if (!this.span) return;
    const [from, to] = this.span;
    const margin = 3 * (to - from) < this.range[1] - this.range[0] ? to - from : 0;
    this.change({ range: [from - margin, to + margin] });
  }

  /**
   * The arrows move the span, and with Shift its end.
   * @type {(key: string, shift: boolean) => (() => void) | undefined}
   */
  keyAction(key, shift) {
    const first = Math.max(0, this.range[0]);
    const last = Math.min(this.timeline.length, this.range[1]);
    const stride = Math.ceil(this.columns.length / 100) * this.step;
    const [from, to] = this.span ?? [first, first + stride];
    const by = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity }[key];

    if (!by) return undefined;
    const move = this.span || !isFinite(by) ? Math.max(first - from, Math.min(last - to, by)) : 0;
    const end = Math.max(from + this.step, Math.min(last, to + by));
    return () => this.change({ span: shift ? [from, end] : [from + move, to + move] });
  }
}
