// SPDX-License-Identifier: GPL-2.0
// The view in the page's address, so that Back, a reload and a link all keep it.

/**
 * @typedef {object} View
 * @property {boolean} reverse
 * @property {boolean} inverted
 * @property {string} widths in a comparison: "both", "before" or "after"
 * @property {string} search
 * @property {number[]} zoom the methods from the root
 * @property {number[] | null} span from and to, in ms since the start
 * @property {boolean} compare the span with the rest
 * @property {number[] | null} range the part of the time that the strip shows
 */

class Address {
  /** @param {View} usual */
  constructor(usual) {
    this.usual = usual;
    this.gesture = "";
  }

  /** @type {(view: View) => Record<string, string>} */
  static spell({ reverse, inverted, widths, search, zoom, span, compare, range }) {
    const seconds = times => times?.map(ms => ms / 1000).join("-") ?? "";
    return {
      search,
      reverse: `${+reverse}`,
      inverted: `${+inverted}`,
      span: seconds(span),
      compare: `${+compare}`,
      range: seconds(range),
      widths,
      zoom: zoom.map(method => method.toString(36)).join("."),
    };
  }

  /**
   * Anybody may have typed it, so what makes no sense is left as usual.
   * @returns {View}
   */
  read() {
    const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const fields = { ...Address.spell(this.usual), ...given };
    const times = text => {
      const [from, to] = text.split("-").map(seconds => Math.round(seconds * 1000));
      return from < to ? [from, to] : null;
    };
    this.gesture = "";
    return {
      search: fields.search,
      reverse: fields.reverse === "1",
      inverted: fields.inverted === "1",
      span: times(fields.span),
      compare: fields.compare === "1",
      range: times(fields.range),
      widths: ["before", "after"].includes(fields.widths) ? fields.widths : "both",
      zoom: fields.zoom ? fields.zoom.split(".").map(method => parseInt(method, 36)) : [],
    };
  }

  /**
   * A run of one `gesture`, such as typing, is one step for Back.
   * @type {(view: View, gesture?: string) => void}
   */
  write(view, gesture = "") {
    const usual = Address.spell(this.usual);
    const fields = Object.entries(Address.spell(view)).filter(([key, text]) => text !== usual[key]);
    const hash = `${new URLSearchParams(fields)}`;
    const goesOn = gesture && gesture === this.gesture;

    if (hash === location.hash.slice(1)) return;
    this.gesture = gesture;
    history[goesOn ? "replaceState" : "pushState"](null, "", `#${hash}`);
  }
}
