// Keyboard shortcuts.

import { one } from "./dom.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function neighbour(link, area, [down, right]) {
  const rows = area.rows ? [...area.rows].filter((row) => one("a", row)) : [area];
  const cells = (row) => [...(row?.children ?? [])];
  const y = rows.findIndex((row) => row.contains(link));
  const x = cells(rows[y]).findIndex((cell) => cell.contains(link));
  for (let n = 1, cell; (cell = cells(rows[y + n * down])[x + n * right]); n++) {
    const found = cell.closest("a") ?? one("a", cell);
    if (found) return found;
  }
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") one("#notice").hidden = true;
  if (target.matches("input, select, textarea")) return;
  const area = key in ARROWS && target.closest("[data-arrows]");
  const next = key === "/" ? one("#q") : area && neighbour(target, area, ARROWS[key]);
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
