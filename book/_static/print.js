// Prepares a page for paper: light colours, open folds, and figures of the paper's width.
"use strict";

window.addEventListener("beforeprint", () => {
  const root = document.documentElement;
  const theme = root.dataset.theme;
  const closed = document.querySelectorAll("article details:not([open]):not(.tag_hide-input *)");
  root.dataset.theme = "light";
  root.classList.add("on-paper");
  closed.forEach((fold) => (fold.open = true));
  window.dispatchEvent(new Event("paper-ready"));

  function restore() {
    closed.forEach((fold) => (fold.open = false));
    root.classList.remove("on-paper");
    root.dataset.theme = theme;
  }
  window.addEventListener("afterprint", restore, { once: true });
});
