// Search results quote a page's HTML, where a formula is still TeX and the code is not folded.
"use strict";

const TEX_SYMBOLS = {
  alpha: "α", beta: "β", gamma: "γ", zeta: "ζ", eta: "η", lambda: "λ", mu: "μ", sigma: "σ",
  tau: "τ", omega: "ω", Sigma: "Σ", Phi: "Φ", Omega: "Ω", le: "≤", ge: "≥", ne: "≠", pm: "±",
  to: "→", infty: "∞", approx: "≈", times: "×", tfrac12: "½",
};

// A simple formula as plain text. Any other is left out, so that it cannot be misread.
function plainFormula(tex) {
  const text = tex
    .slice(2, -2)
    .replace(/_\{\\text\{(\w+)\}\}/g, "_$1")
    .replace(/\\[,;!]/g, "")
    .replace(/\\(tfrac12|[A-Za-z]+)/g, (command, name) => TEX_SYMBOLS[name] ?? command);
  return /[\\{}]/.test(text) ? "…" : text;
}

// Sphinx starts its search when the document is ready, and fetches the pages after that.
document.addEventListener("DOMContentLoaded", () => {
  const htmlToText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const unread = "noscript, form, summary, details.hide, #jb-print-docs-body, .bd-header-article";
    page.querySelectorAll(unread).forEach((element) => element.remove());
    for (const formula of page.querySelectorAll(".math")) {
      formula.textContent = formula.tagName === "DIV" ? " … " : plainFormula(formula.textContent);
    }
    return htmlToText(page.documentElement.outerHTML, anchor);
  };
});
