// SPDX-License-Identifier: GPL-2.0
// The colours of frames: by kind, and in a comparison by change.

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
  class: { label: "Class", colour: [166, 46, 78] },
  marker: { label: "Marker", colour: [30, 8, 72] },
  origin: { label: "Process or thread", colour: [215, 16, 85] },
};
const MATCH = [303, 90, 74];

/** @type {(colour: number[], dark: boolean) => string} */
function paint([hue, saturation, lightness], dark) {
  if (dark) return `hsl(${hue} ${saturation * 0.72}% ${lightness - 12}%)`;
  return `hsl(${hue} ${saturation}% ${lightness}%)`;
}

/**
 * Neighbours of one kind differ a little, and a name keeps its shade.
 * @type {(box: Box) => number[]}
 */
function kindColour(box) {
  const [hue, saturation, lightness] = KINDS[box.kind].colour;
  const shade = (Math.imul(box.method, 0x9e3779b1) >>> 24) / 255 - 0.5;
  return [hue + 9 * shade, saturation, lightness + 8 * shade];
}

/**
 * `size` is the change as a share of the largest in view, from -1 to 1.
 * @type {(size: number, dark: boolean) => string}
 */
function changePaint(size, dark) {
  const strength = Math.sqrt(Math.min(1, Math.abs(size)));
  const lightness = dark ? 72 - 12.5 * strength : 90 - 24 * strength;
  const saturation = (dark ? 68 : 86) * Math.min(1, 4 * strength);
  return `hsl(${size > 0 ? 6 : 213} ${saturation}% ${lightness}%)`;
}

/**
 * One of page.css's colours, in the present theme.
 * @type {(name: string) => string}
 */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
