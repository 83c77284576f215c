// On a phone the page's contents are in a drawer, which the theme leaves open after a choice.
"use strict";

// This runs before the link is followed, while the page behind the drawer cannot take the focus.
document.addEventListener("click", (event) => {
  event.target.closest("dialog a[href^='#']")?.closest("dialog").close();
});
