// Keeps a task's log where its reader wants it: at a match, at its end, or where they scrolled to.

import { one } from "./dom.js";
import { go } from "./live.js";

let place; // which try is shown, and which part or match of it
let wasAtEnd = true;
let cleared = one("#log")?.dataset.cleared;

function scroll() {
  const box = one(".log");
  const moved = box?.dataset.place !== place;
  place = box?.dataset.place;
  if (!box) return;
  const mark = one(".current, .error", box);
  if ("follow" in box.dataset) {
    if (moved || wasAtEnd) box.scrollTop = box.scrollHeight;
  } else if (moved) {
    box.scrollTop = mark ? mark.offsetTop - box.clientHeight / 3 : 0;
  }
}

document.addEventListener("fetched", (event) => {
  const card = one("#log", event.detail);
  if (card && card.dataset.cleared !== cleared) {
    // After a clear, the try to watch is the coming one.
    cleared = card.dataset.cleared;
    event.preventDefault();
    return go(card.dataset.newest);
  }
  const [box, fresh] = [one(".log"), one(".log", event.detail)];
  wasAtEnd = !box || box.scrollHeight - box.scrollTop - box.clientHeight < 8;
  // A long log's window slides, which would move the lines that are being read.
  if (!wasAtEnd && fresh?.dataset.place === place && !fresh.textContent.startsWith(box.textContent)) {
    fresh.replaceWith(box.cloneNode(true));
    const pager = one("#log > .pager");
    if (pager) one(":scope > .pager", card)?.replaceWith(pager.cloneNode(true));
  }
});

document.addEventListener("updated", scroll);
scroll();

addEventListener("keydown", (event) => {
  const { key, target, shiftKey } = event;
  const link = one(`#matches [rel=${shiftKey ? "prev" : "next"}]`);
  if (key !== "Enter" || target.id !== "q" || !link) return;
  if (new URL(link.href).searchParams.get("q") !== target.value) return;
  event.preventDefault();
  link.click();
});
