// Keeps the page current, by fetching it again and changing only what differs.

import { all, one } from "./dom.js";

function isHeld(node) {
  if (node.nodeName === "DIALOG") return node.open;
  return node.matches?.(":is(input, select, textarea):focus, [aria-busy]");
}

// Changes only what differs, so that focus, scroll and whatever is being typed all stay.
function morph(old, fresh) {
  if (old.nodeName === "DETAILS") fresh.open = old.open; // as the reader has left it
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

let timer;
let latest = 0;

// A page's own script can listen on the document. "fetched" has the new page as its `detail`, which
// may be changed, and cancelling it drops that page. "updated" follows once it is shown.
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
      if (document.dispatchEvent(new CustomEvent("fetched", { detail: page, cancelable: true }))) {
        morph(one("main"), one("main", page));
        document.dispatchEvent(new Event("updated"));
      }
    } else {
      trouble = `Not updating: ${one("h1", page)?.textContent ?? response.status}`;
    }
  } catch {
    trouble = "Not updating: no connection";
  }
  one("#connection").textContent = trouble;
  if (turn === latest) schedule(performance.now() - began);
}

const LONGEST_REST_MS = 5000; // or one slow answer, as during a restart, would freeze the page

// A slow server is asked less often, and a hidden tab does not ask.
function schedule(took = 0) {
  const wait = 1000 * one("main").dataset.live;
  const rest = Math.min(5 * took, LONGEST_REST_MS);
  if (wait) timer = setTimeout(() => document.hidden || refresh(), Math.max(wait, rest));
}

export function go(address) {
  history.replaceState(null, "", address);
  refresh();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-stay]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // The next page of a list is read from its top.
  const list = link.closest(".pager")?.closest("section, .card, main");
  const showTop = () => list.getBoundingClientRect().top < 0 && list.scrollIntoView();
  if (list) document.addEventListener("updated", showTop, { once: true });
  go(link.href);
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && one("main").dataset.live > 0) refresh();
});

addEventListener("DOMContentLoaded", () => {
  for (const box of all("[data-from-end]")) box.scrollLeft = box.scrollWidth;
  schedule();
});
