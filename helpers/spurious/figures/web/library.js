
// This follows Plotly's script, in the widget that carries it. The figures wait for the event.
window.dispatchEvent(new Event("plotly-loaded"));

// After a reload JupyterLab waits two seconds for each output's widget. If a busy browser gets the
// widgets just as that time runs out, the output says "model not found" for good. Setting its data
// again makes JupyterLab try once more. Other programs have no such context, and need nothing.
async function redrawMissedOutputs(manager) {
  for (const cell of manager.context?.model?.cells ?? []) {
    for (let i = 0; i < (cell.outputs?.length ?? 0); i++) {
      const output = cell.outputs.get(i);
      const id = output.data["application/vnd.jupyter.widget-view+json"]?.model_id;
      if (!id || !manager.has_model(id)) continue;
      const { views } = await manager.get_model(id);
      if (Object.keys(views).length === 0) output.setData({ data: output.data });
    }
  }
}

function initialize({ model }) {
  const manager = model.widget_manager;
  // By then every output has either found its widget or given up.
  const soon = () => setTimeout(() => redrawMissedOutputs(manager), 500);
  if (manager?.restoredStatus) soon();
  else manager?.restored?.connect(soon);
}

export default { initialize };
