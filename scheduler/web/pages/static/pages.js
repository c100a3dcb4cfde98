// Keeps a page current, sends its forms to the API, and adds keys. Pages read well without it.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Live updates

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

async function refresh() {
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

function go(address) {
  history.replaceState(null, "", address);
  refresh();
}

// Actions

function isEdited(field) {
  return field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue;
}

// Numbers keep the digits that were typed: an id may be too long for a float.
function parsed(field) {
  const exact = (_, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : value);
  try {
    return JSON.parse(field.value, JSON.rawJSON && exact);
  } catch (error) {
    if (field.type === "number") return field.valueAsNumber;
    if (field.dataset.json === "or-text") return field.value;
    throw new Error(`${field.dataset.param ?? field.name} is not valid JSON: ${error.message}`);
  }
}

function bodyOf(form) {
  const body = JSON.parse(form.dataset.body ?? "{}");
  const valueOf = (field) => ("json" in field.dataset ? parsed(field) : field.value);
  for (const field of all("[name]", form)) {
    if (field.type === "checkbox") body[field.name] = field.checked;
    else if ("list" in field.dataset) body[field.name] = [...field.selectedOptions].map((o) => o.value);
    else if (field.value.trim()) body[field.name] = valueOf(field);
  }
  // A param that was left alone is left out, so that the DAG's own default applies.
  for (const field of all("[data-param]", form).filter(isEdited)) {
    const isBlank = !field.value.trim() && ("json" in field.dataset || field.type === "date");
    if (isBlank && !("nullable" in field.dataset)) continue;
    const { into, param } = field.dataset;
    body[into] = { ...body[into], [param]: isBlank ? null : valueOf(field) };
  }
  return body;
}

// Messages put commands and names between backticks.
function prose(text) {
  const code = (part) => Object.assign(document.createElement("code"), { textContent: part });
  return text.split(/`([^`]*)`/).map((part, n) => (n % 2 ? code(part) : part));
}

async function act(form) {
  if (form.ariaBusy) return;
  const notice = one("[role=alert]", form) ?? one("#notice");
  notice.hidden = true;
  form.ariaBusy = "true";
  try {
    const response = await fetch(form.dataset.api, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Dagbeat-Request": "1" },
      body: JSON.stringify(bodyOf(form)),
    });
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(answer.detail ?? `The server answered ${response.status}.`);
    form.closest("dialog")?.close();
    const field = (_, path) => encodeURIComponent(path.split(".").reduce((part, key) => part[key], answer));
    const then = form.dataset.then?.replace(/\{([\w.]+)\}/, field);
    if (then) location.assign(then);
    else refresh();
  } catch (error) {
    notice.replaceChildren(...prose(error.message));
    notice.hidden = false;
    // In a tall dialog it may be out of sight. The buttons come right after it.
    if (form.contains(notice)) notice.nextElementSibling.scrollIntoView({ block: "nearest" });
  } finally {
    form.ariaBusy = null;
  }
}

const filled = (form) => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));

addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.dataset.api) act(form);
  else if ("filter" in form.dataset) go(`?${filled(form)}`);
  else location.assign(`${form.action}?${filled(form)}`);
});

let typing;
addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-filter]")) return;
  clearTimeout(typing);
  typing = setTimeout(() => target.form.requestSubmit(), 150);
});

addEventListener("click", (event) => {
  const target = event.target.closest("button, a, #notice");
  if (!target) return;
  if (target.dataset.opens) document.getElementById(target.dataset.opens).showModal();
  if ("closes" in target.dataset) target.closest("dialog").close();
  if (target.id === "notice") target.hidden = true;
  if ("stay" in target.dataset && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(target.href);
  }
  if ("themeSwitch" in target.dataset) {
    const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
    localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
  }
});

// Keys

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

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && one("main").dataset.live > 0) refresh();
});

addEventListener("DOMContentLoaded", () => {
  follow(all("[data-follow]"));
  for (const box of all("[data-from-end]")) box.scrollLeft = box.scrollWidth;
  schedule();
});
