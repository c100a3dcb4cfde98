// Opens dialogs, sends their forms to the API, and applies filters as they are typed.

import { all, one } from "./dom.js";
import { go, refresh } from "./live.js";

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
  const target = event.target.closest("button, #notice");
  if (!target) return;
  if (target.dataset.opens) document.getElementById(target.dataset.opens).showModal();
  if ("closes" in target.dataset) target.closest("dialog").close();
  if (target.id === "notice") target.hidden = true;
});
