// SPDX-License-Identifier: GPL-2.0
// The head of the page: what was recorded, and how far it can be trusted.

/**
 * One side's account of its quality. With warnings, it is an alert.
 * @type {(side: {quality: string, warnings: string[]}, label: string) => HTMLElement}
 */
function account({ quality, warnings }, label) {
  const line = element("p", warnings.length ? "⚠ " : "", label && `${label}: `, quality);
  const block = element("div", line);
  if (warnings.length) {
    block.className = "poor";
    block.setAttribute("role", "alert");
    block.append(element("ul", ...warnings.map(warning => element("li", warning))));
  }
  return block;
}

function showCaption() {
  const labels = data.sides.length > 1 ? ["Before", "After"] : [""];
  const roomy = matchMedia("(min-width: 701px) and (min-height: 501px)");

  document.title = $("title").textContent = data.title;
  data.sides.forEach((side, index) => {
    const { facts } = side;
    const list = definitions(facts.flatMap((name, i) => (i % 2 ? [] : [[name, facts[i + 1]]])));
    if (labels[index]) list.prepend(element("b", labels[index]));
    $("facts").append(list);
    $("quality").append(account(side, labels[index]));
  });
  $("approximate").hidden = $("caveat").hidden = !data.exactFlags;
  $("flags").textContent = data.exactFlags;
  roomy.onchange = () => { $("about").open = roomy.matches; };
  $("about").open = roomy.matches;
}
