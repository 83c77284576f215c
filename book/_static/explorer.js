// Draws each figure.explorer and connects its sliders. spurious.figures.static writes the data.
"use strict";

function connectExplorer(figure) {
  const { pool, frames, texts } = JSON.parse(figure.querySelector("script").textContent);
  const inputs = [...figure.querySelectorAll("input")];
  const row = figure.querySelector(".explorer-panels");

  // [index] refers to the pool. Plotly changes what it is given, so each use gets a new copy.
  function resolve(value) {
    if (!Array.isArray(value)) return value;
    const entry = pool[value[0]];
    if (Array.isArray(entry)) return entry.map(resolve);
    return Object.fromEntries(Object.entries(entry).map(([key, item]) => [key, resolve(item)]));
  }

  function addPanel() {
    const panel = row.appendChild(document.createElement("div"));
    for (const part of ["title", "plot", "note"]) {
      panel.appendChild(document.createElement("div")).className = `explorer-${part}`;
    }
  }

  function draw() {
    let position = 0;
    inputs.forEach((input, i) => {
      const text = texts[i][input.valueAsNumber];
      input.nextElementSibling.textContent = text;
      input.setAttribute("aria-valuetext", text);
      position = position * texts[i].length + input.valueAsNumber;
    });
    const plots = resolve(frames[position]);
    while (row.children.length < plots.length) addPanel();
    while (row.children.length > plots.length) row.lastChild.remove();
    const { color, fontFamily } = getComputedStyle(row);
    plots.forEach(({ data, layout, title, note }, i) => {
      const [heading, plot, readout] = row.children[i].children;
      heading.innerHTML = title; // both were escaped when the page was built
      readout.innerHTML = note;
      Object.assign(layout.font, { color, family: fontFamily });
      layout.width = Math.max(plot.clientWidth, 200);
      Plotly.react(plot, data, layout, { displayModeBar: false });
    });
  }

  let width = 0;
  new ResizeObserver(() => {
    // A figure in a closed solution has no width until the reader opens it.
    if (row.clientWidth && row.clientWidth !== width) requestAnimationFrame(draw);
    width = row.clientWidth;
  }).observe(row);
  new MutationObserver(() => width && draw()).observe(document.documentElement, {
    attributeFilter: ["data-theme"],
  });
  figure.addEventListener("input", draw);
  figure.querySelector(".explorer-sliders").hidden = false;
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("figure.explorer").forEach(connectExplorer);
});
