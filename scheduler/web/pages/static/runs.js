// Keeps the selection in the list of runs, across updates and pages, until the filters change.

import { all, one } from "./dom.js";
import { counted } from "./run_edits.js";

const chosen = new Set(); // the values of the boxes, each a run's name as JSON
let isEvery = false; // all that match, on whichever page
let where = one("#runs").dataset.where;

const boxes = () => all("#runs tbody [type=checkbox]");

function forget() {
  chosen.clear();
  isEvery = false;
}

function show() {
  const list = one("#runs").dataset;
  if (where !== list.where) forget();
  where = list.where;
  for (const box of boxes()) box.checked = isEvery || chosen.has(box.value);
  const isPage = boxes().length > 0 && boxes().every((box) => box.checked);
  const page = one("#pick-page");
  if (page) Object.assign(page, { checked: isPage, indeterminate: !isPage && boxes().some((box) => box.checked) });
  one("#selection").hidden = !isEvery && !chosen.size;
  one("#selected").textContent = isEvery ? `All ${list.matching} that match` : `${counted(chosen.size, "run")} selected`;
  const every = one("#pick-every");
  every.hidden = isEvery || !list.matching;
  every.textContent = `Select all ${list.matching} that match`;
  // An open dialog keeps the runs that it was opened for.
  const body = isEvery ? { where: JSON.parse(where) } : { runs: [...chosen].map((name) => JSON.parse(name)) };
  for (const form of all("dialog:not([open]) [data-many]")) form.dataset.body = JSON.stringify(body);
}

addEventListener("change", ({ target }) => {
  if (!target.matches("#runs [type=checkbox]")) return;
  if (isEvery) {
    forget();
    for (const box of boxes()) chosen.add(box.value);
  }
  for (const box of target.id === "pick-page" ? boxes() : [target]) chosen[target.checked ? "add" : "delete"](box.value);
  show();
});

function on(target, type, change) {
  target.addEventListener(type, () => {
    change();
    show();
  });
}

on(one("#pick-every"), "click", () => (isEvery = true));
on(one("#pick-none"), "click", forget);
on(document, "edited", forget);
for (const dialog of all("dialog")) dialog.addEventListener("close", show);
new MutationObserver(show).observe(one("main"), { subtree: true, childList: true, attributes: true });
show();
