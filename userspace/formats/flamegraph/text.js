// SPDX-License-Identifier: GPL-2.0
// The profile's data, how its figures are spelt, and the elements that hold them.
// Names come from the profiled program, so they only ever become text nodes.

/** @type {(id: string) => any} */
const $ = id => document.getElementById(id);
const data = JSON.parse($("profile").textContent);

/** @type {(tag: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

/** @type {(pairs: string[][]) => HTMLElement} */
function definitions(pairs) {
  return element("dl", ...pairs.map(([name, value]) => {
    const description = element("dd", value);
    description.title = value;
    return element("div", element("dt", name), description);
  }));
}

/** @type {(value: number) => string} */
const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;

/** @type {(count: number, one: string, many?: string) => string} */
function counted(count, one, many = `${one}s`) {
  return `${decimal(count)} ${count === 1 ? one : many}`;
}

/** @type {(share: number) => string} */
function percent(share) {
  return share > 0 && share < 0.00005 ? "<0.01%" : `${(100 * share).toFixed(2)}%`;
}

/** @type {(value: number, base: number, units: string[]) => string} */
function scaled(value, base, units) {
  let unit = 0;
  for (; value >= base && unit < units.length - 1; unit++) value /= base;
  return `${decimal(value)} ${units[unit]}`;
}

/** @type {(ns: number) => string} */
function time(ns) {
  return scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
}

/** @type {(samples: number) => string} */
function amount(samples) {
  // With --total, the counts are bytes or nanoseconds.
  if (data.inBytes) return scaled(samples, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
  if (data.sampleNs === 1) return time(samples);
  const text = counted(samples, "sample");
  return data.sampleNs && samples ? `${time(samples * data.sampleNs)}, ${text}` : text;
}

/** @type {(samples: number, whole: number) => string} */
function portion(samples, whole) {
  return `${percent(samples / (whole || 1))} (${amount(samples)})`;
}

/** @type {(before: number, after: number) => string} */
function change(before, after) {
  const size = Math.abs(after - before);
  const sign = after > before ? "+" : "−";
  if (size <= 1e-6) return "none";
  const relative = !before ? "new" : !after ? "gone" : sign + percent(size / before);
  return `${relative} (${sign}${amount(size)})`;
}

/**
 * Shows the tooltip beside the pointer.
 * @type {(event: MouseEvent) => void}
 */
function placeTip({ clientX, clientY }) {
  const tip = $("tip");
  const below = clientY + 18;
  tip.hidden = false;
  const fits = below + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${fits ? below : clientY - tip.offsetHeight - 12}px`;
}
