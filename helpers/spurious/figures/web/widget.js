// The figure in a notebook. spurious.figures.live puts panels.js before this.

function render({ model, el }) {
  const row = el.appendChild(document.createElement("div"));
  row.className = "explorer-panels";
  const { redraw, stop } = keepDrawn(row, () => {
    if (window.Plotly) drawPanels(row, JSON.parse(model.get("content")));
  });
  // JupyterLab notes its theme on the body.
  const theme = new MutationObserver(redraw);
  theme.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  model.on("change:content", redraw);
  window.addEventListener("plotly-loaded", redraw);
  return () => {
    theme.disconnect();
    stop();
    window.removeEventListener("plotly-loaded", redraw);
  };
}

export default { render };
