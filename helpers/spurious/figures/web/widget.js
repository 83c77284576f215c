// The figure in a notebook. spurious.figures.live puts panels.js before this.

function render({ model, el }) {
  const row = el.appendChild(document.createElement("div"));
  row.className = "explorer-panels";
  const draw = () => {
    if (window.Plotly && row.clientWidth) drawPanels(row, JSON.parse(model.get("content")));
  };
  // JupyterLab notes its theme on the body.
  const theme = new MutationObserver(draw);
  theme.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  const width = watchWidth(row, draw);
  model.on("change:content", draw);
  window.addEventListener("plotly-loaded", draw);
  return () => {
    theme.disconnect();
    width.disconnect();
    window.removeEventListener("plotly-loaded", draw);
  };
}

export default { render };
