// Applies the chosen theme before the page is drawn, and switches it on request.
"use strict";

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

addEventListener("click", ({ target }) => {
  if (!target.closest("[data-theme-switch]")) return;
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = dataset.theme = isDark ? "light" : "dark";
});
