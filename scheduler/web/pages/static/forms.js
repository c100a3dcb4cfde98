// Opens dialogs, sends their forms to the API, and applies filters as they are typed.

import { all, one } from "./dom.js";
import { go, refresh } from "./live.js";

// How long a button stays as it was after its answer, so that a second click cannot undo the first.
const SETTLE_MS = 600;

// An update may replace a closed dialog, so these are kept by what identifies its form.
const drafts = new Map(); // what was typed and not yet sent
const keys = new Map(); // the idempotency keys of requests that may or may not have been granted

const identity = (form) => `${form.closest("dialog")?.id} ${form.dataset.api}`;
const controls = (form) => all(":is(input, select, textarea):not([type=hidden])", form);
const nameOf = (field) => field.dataset.param ?? field.name;
const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const chosen = (field) => [...field.selectedOptions].map((option) => option.value);

function isEdited(field) {
  if (isTick(field)) return field.checked !== field.defaultChecked;
  if (!field.options) return field.value !== field.defaultValue;
  const first = [...field.options].findIndex((option) => option.defaultSelected);
  if (!field.multiple) return field.selectedIndex !== Math.max(first, 0);
  return [...field.options].some((option) => option.selected !== option.defaultSelected);
}

// Text that stands for another kind of value is sent as it is, and `typed_values.py` reads it.
export function bodyOf(form) {
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const field of all("[name], [data-param]", form)) {
    const { into = field.name, param, ifEmpty, kind = "json" in field.dataset && "json" } = field.dataset;
    if (kind) (body.typed_values ??= []).push({ field: into, key: param, kind, text: field.value, if_empty: ifEmpty });
    else if (field.type === "checkbox") body[field.name] = field.checked;
    else if ("list" in field.dataset) body[field.name] = chosen(field);
    else if (field.value.trim() && (field.type !== "radio" || field.checked)) body[field.name] = field.value;
  }
  if ("once" in form.dataset) {
    if (!keys.has(identity(form))) keys.set(identity(form), crypto.getRandomValues(new Uint32Array(4)).join("-"));
    body.idempotency_key = keys.get(identity(form));
  }
  return body;
}

// A label's first words, without the hints that follow the field.
function labelOf(field) {
  const texts = [...(field.labels[0]?.childNodes ?? [])].filter((node) => node !== field);
  return field.dataset.label ?? texts.map((node) => node.textContent.trim()).find(Boolean);
}

// Messages put commands and the API's fields between backticks. A field is shown by its label.
export function report(form, message) {
  const notice = one("[role=alert]", form) ?? one("#notice");
  const named = [];
  const part = (text) => {
    const field = controls(form).find((each) => nameOf(each) === text);
    const label = field && labelOf(field);
    if (!label) return Object.assign(document.createElement("code"), { textContent: text });
    named.push(field);
    return `“${label}”`;
  };
  notice.replaceChildren(...message.split(/`([^`]*)`/).map((text, n) => (n % 2 ? part(text) : text)));
  notice.hidden = false;
  named[0]?.setAttribute("aria-invalid", "true");
  named[0]?.focus({ preventScroll: true });
  // In a tall dialog it may be out of sight.
  if (form.contains(notice)) notice.scrollIntoView({ block: "nearest" });
}

// What to say of a reply that is no success.
export function problemOf(form, reply) {
  if (reply) return reply.answer.detail ?? `The server answered ${reply.status}.`;
  const button = one("button.primary", form)?.textContent;
  return "once" in form.dataset
    ? `No answer came from the server, so this may have been done. Press ${button} again: it will not be done twice.`
    : "No answer came from the server, so this may or may not have been done. Look before you try again.";
}

// Returns the API's answer with its status, or null if there was none, as from a proxy's error page.
export async function send(path, body, method = "POST") {
  const headers = { "Content-Type": "application/json", "X-Dagbeat-Request": "1" };
  try {
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (response.status >= 500 && !text.startsWith("{")) return null;
    return { ok: response.ok, status: response.status, answer: text.startsWith("{") ? JSON.parse(text) : {} };
  } catch {
    return null;
  }
}

async function act(form) {
  if (form.ariaBusy) return;
  (one("[role=alert]", form) ?? one("#notice")).hidden = true;
  for (const field of controls(form)) field.removeAttribute("aria-invalid");
  form.ariaBusy = "true";
  const reply = await send(form.dataset.api, bodyOf(form), form.dataset.method);
  const dialog = form.closest("dialog");
  if (reply?.ok || reply?.status === 409) keys.delete(identity(form));
  if (!reply?.ok) {
    if (reply?.status === 409) {
      dialog?.addEventListener("close", refresh, { once: true }); // an open one is not updated
      await load(form);
    }
    form.ariaBusy = null;
    return report(form, problemOf(form, reply));
  }
  if (dialog) {
    dialog.close();
    form.reset();
    form.ariaBusy = null;
  } else {
    setTimeout(() => {
      form.ariaBusy = null;
      if (!form.dataset.then) refresh();
    }, SETTLE_MS);
  }
  const field = (_, path) => encodeURIComponent(path.split(".").reduce((part, key) => part[key], reply.answer));
  const then = form.dataset.then?.replace(/\{([\w.]+)\}/, field);
  if (then) location.assign(then);
  else refresh();
}

// Fills the part of a dialog that says what it will do. Until that is there, it cannot be done.
async function load(form) {
  const box = one("[data-loads]", form);
  if (!box) return;
  const button = one("button.primary", form);
  button.disabled = true;
  box.textContent = "Loading…";
  try {
    const response = await fetch(box.dataset.loads);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) throw new Error(one("h1 + p", page)?.textContent ?? `The server answered ${response.status}.`);
    box.replaceChildren(...page.body.childNodes);
    button.disabled = Boolean(one("[data-refused]", box));
  } catch (error) {
    const cause = error instanceof TypeError ? "No answer came from the server." : error.message;
    box.textContent = `This could not be loaded. ${cause}`;
  }
}

// A field whose kind has changed since is another field.
const draftKey = (field) => [nameOf(field), field.type, field.dataset.kind, isTick(field) && field.value].join();

function keepDraft(form) {
  const state = (field) => (isTick(field) ? field.checked : field.options ? chosen(field) : field.value);
  const edited = controls(form).filter((field) => nameOf(field) && isEdited(field));
  drafts.set(identity(form), new Map(edited.map((field) => [draftKey(field), state(field)])));
}

function restoreDraft(form) {
  for (const field of controls(form)) {
    const state = drafts.get(identity(form))?.get(draftKey(field));
    if (state === undefined) continue;
    if (isTick(field)) field.checked = state;
    else if (!field.options) field.value = state;
    else for (const option of field.options) option.selected = state.includes(option.value);
  }
}

function open(dialog) {
  const form = one("form", dialog);
  if (form) {
    restoreDraft(form);
    load(form);
  }
  dialog.showModal();
}

// The mark is on the body, which no update touches. The styles then hide the preview's Start.
function markStalePreview() {
  const fields = all("form[data-previews]").flatMap(controls);
  document.body.toggleAttribute("data-stale-preview", fields.some(isEdited));
}

const filled = (form) => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));

addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.dataset.api) act(form);
  else if ("filter" in form.dataset) go(`?${filled(form)}`);
  else if (!form.dataset.edit) location.assign(`${form.action}?${filled(form)}`);
});

let typing;
addEventListener("input", ({ target: { form } }) => {
  if (form?.closest("dialog")) keepDraft(form);
  if (form?.matches("[data-previews]")) markStalePreview();
  if (!form?.matches("[data-filter]")) return;
  clearTimeout(typing);
  typing = setTimeout(() => form.requestSubmit(), 150);
});

// A filter may have been set before this script had loaded.
for (const form of all("[data-filter]")) {
  const asServed = form.cloneNode(true);
  asServed.reset();
  if (`${filled(form)}` !== `${filled(asServed)}`) form.requestSubmit();
}

addEventListener("reset", ({ target }) => drafts.delete(identity(target)));

// Going back to a page may bring back what was typed into it.
addEventListener("pageshow", markStalePreview);

addEventListener("click", (event) => {
  const target = event.target.closest("button, #notice");
  if (!target) return;
  // The second click of a double click may land on a button that was not there for the first.
  if (event.detail > 1 && target.form?.matches("[data-api], dialog form")) return event.preventDefault();
  if (target.dataset.opens) open(document.getElementById(target.dataset.opens));
  if ("closes" in target.dataset) target.closest("dialog").close();
  if (target.id === "notice") target.hidden = true;
});
