// Keeps the page current, by fetching it again and changing only what differs.

import { all, one } from "./dom.js";

function isHeld(node) {
  if (node.nodeName === "DIALOG") return node.open;
  return node.matches?.(":is(input, select, textarea):focus, [aria-busy]");
}

// Changes only what differs, so that focus, scroll and whatever is being typed all stay.
function morph(old, fresh) {
  if (isHeld(old) || old.isEqualNode(fresh)) return;
  // What was typed into a closed dialog could otherwise end up under another field's label.
  if (old.nodeName === "DIALOG") return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
    else old.data = fresh.data;
    return;
  }
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const kind = (node) => `${node.nodeName} ${node.id ?? ""} ${node.getAttribute?.("name") ?? ""}`;
  const spare = Map.groupBy(old.childNodes, kind);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kind(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  // Moving an element would blur it, so text is put in its place around the elements.
  let previous = null;
  for (const [kept, node] of pairs) {
    const placed = kept ?? node;
    let next = previous ? previous.nextSibling : old.firstChild;
    while (kept?.nodeType === Node.ELEMENT_NODE && next?.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (next !== placed) old.insertBefore(placed, next);
    if (kept) morph(kept, node);
    previous = placed.parentNode === old ? placed : node;
  }
}

const isAtEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 8;

function follow(boxes) {
  for (const box of boxes) box.scrollTop = box.scrollHeight;
}

let timer;
let latest = 0;

export async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const began = performance.now();
  let trouble = "";
  try {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latest) return;
    if (response.status === 401) return location.reload();
    if (response.ok) {
      const scrolledBack = all("[data-follow]").filter((box) => !isAtEnd(box));
      // A long log's window slides, which would move the lines that are being read.
      const [reading] = scrolledBack;
      const slid = reading && !one("[data-follow]", page)?.textContent.startsWith(reading.textContent);
      if (slid) one("#log", page)?.replaceWith(one("#log").cloneNode(true));
      morph(one("main"), one("main", page));
      follow(all("[data-follow]").filter((box) => !scrolledBack.includes(box)));
    } else {
      trouble = `Not updating: ${one("h1", page)?.textContent ?? response.status}`;
    }
  } catch {
    trouble = "Not updating: no connection";
  }
  one("#connection").textContent = trouble;
  if (turn === latest) schedule(performance.now() - began);
}

// A slow server is asked less often, and a hidden tab does not ask.
function schedule(took = 0) {
  const wait = 1000 * one("main").dataset.live;
  if (wait) timer = setTimeout(() => document.hidden || refresh(), Math.max(wait, 5 * took));
}

export function go(address) {
  history.replaceState(null, "", address);
  refresh();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-stay]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && one("main").dataset.live > 0) refresh();
});

addEventListener("DOMContentLoaded", () => {
  follow(all("[data-follow]"));
  for (const box of all("[data-from-end]")) box.scrollLeft = box.scrollWidth;
  schedule();
});
