// A table that is wider than the page keeps its key columns in view, and says that it scrolls.
"use strict";

// The leading columns that it takes to tell the rows apart, as far as they leave room for the rest.
function keyColumns(table, room) {
  const rows = [...table.tBodies[0].rows].map((row) => [...row.cells].map((c) => c.textContent));
  const heads = [...table.rows[0].cells];
  const tellApart = (n) => new Set(rows.map((row) => row.slice(0, n).join())).size === rows.length;
  const width = (n) => heads.slice(0, n).reduce((sum, cell) => sum + cell.offsetWidth, 0);
  let count = 1;
  while (count < heads.length - 1 && !tellApart(count) && width(count + 1) < 0.6 * room) count++;
  return heads.slice(0, count).map((_, i) => width(i));
}

function watchTable(table) {
  const frame = document.createElement("div");
  frame.className = "table-frame";
  table.replaceWith(frame);
  frame.innerHTML = '<div class="table-hint" hidden>Scroll sideways for more columns →</div>';
  const hint = frame.firstChild;
  const scroller = frame.appendChild(document.createElement("div"));
  scroller.className = "table-scroller";
  scroller.append(table);

  function update() {
    const scrolls = table.offsetWidth > scroller.clientWidth + 1;
    hint.hidden = !scrolls;
    if (scrolls) scroller.tabIndex = 0;
    else scroller.removeAttribute("tabindex");
    const offsets = scrolls ? keyColumns(table, scroller.clientWidth) : [];
    for (const cell of table.querySelectorAll("th, td")) {
      const offset = offsets[cell.cellIndex];
      cell.classList.toggle("key", offset !== undefined);
      cell.classList.toggle("last-key", cell.cellIndex === offsets.length - 1);
      cell.style.left = offset === undefined ? "" : `${offset}px`;
    }
  }
  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  observer.observe(scroller);
  observer.observe(table);
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("article table:has(tbody)").forEach(watchTable);
});
