
// This follows Plotly's script, in the widget that carries it. The figures wait for the event.
window.dispatchEvent(new Event("plotly-loaded"));
export default {};
