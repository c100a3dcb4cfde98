// The dialogs that clear, mark and cancel. Each shows the API's preview, and sends back its fingerprint.

import { all, one } from "./dom.js";
import { refresh } from "./live.js";

// For each form, the request that its plan is for, and the number of its newest preview.
const previewed = new WeakMap();
const turns = new WeakMap();

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Messages put commands and names between backticks.
const prose = (text) => text.split(/`([^`]*)`/).map((part, n) => (n % 2 ? element("code", "", part) : part));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function bodyOf(form) {
  const body = JSON.parse(form.dataset.body);
  for (const field of all("[name]", form)) {
    if (field.type === "checkbox") body[field.name] = field.checked;
    else if (field.value.trim()) body[field.name] = field.value;
  }
  return body;
}

async function post(path, body, ifLost) {
  const headers = { "Content-Type": "application/json", "X-Dagbeat-Request": "1" };
  try {
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    const answer = await response.json();
    return response.ok ? { answer } : { status: response.status, problem: answer.detail };
  } catch {
    return { problem: `No answer came from the server. ${ifLost}` };
  }
}

function runLink({ dag_id, run_id }) {
  const link = element("a", "", element("b", "", element("bdi", "", dag_id)), " ", element("span", "mono", run_id));
  link.href = `/run?${new URLSearchParams({ dag: dag_id, run: run_id })}`;
  return element("p", "", link);
}

function changes(run) {
  const line = ({ effect, heading, tasks, instances }) => {
    const title = element("dt", "", `${heading} (${instances.toLocaleString("en")})`);
    return element("div", `effect-${effect}`, title, element("dd", "mono", tasks.join(", ")));
  };
  return [element("dl", "", ...run.changes.map(line)), element("p", "muted", run.outcome)];
}

function list(title, runs, details) {
  const items = runs.map((run) => element("li", "", runLink(run), ...details(run)));
  const shown = Object.assign(element("ul", "", ...items), { tabIndex: 0 });
  return runs.length ? [element("h3", "", `${title}: ${counted(runs.length, "run")}`), shown] : [];
}

const reason = (run) => (run.reason ? [element("p", "muted", ...prose(run.reason))] : []);

function plan(form, { runs, left_alone, warnings }) {
  const banners = warnings.map((text) => element("p", "banner warn", ...prose(text)));
  if (!("many" in form.dataset)) return [Object.assign(element("div", "one", ...changes(runs[0])), { tabIndex: 0 }), ...banners];
  if (!runs.length && !left_alone.length) return [element("p", "muted", "No run matches any more.")];
  return [...list(`To ${form.dataset.many}`, runs, changes), ...list("Left alone", left_alone, reason), ...banners];
}

function report({ runs }) {
  const titles = { refused: "Refused", done: "Done", left_alone: "Left alone" };
  return Object.entries(titles).flatMap(([outcome, title]) => list(title, runs.filter((run) => run.outcome === outcome), reason));
}

function say(form, message) {
  const notice = one("[role=alert]", form);
  notice.replaceChildren(...(message ? prose(message) : []));
  notice.hidden = !message;
}

const formIn = (dialog) => one("form[data-edit]", dialog);

// Until the plan for the options on screen is there, nothing can be sent.
function forgetPlan(form) {
  turns.set(form, (turns.get(form) ?? 0) + 1);
  previewed.delete(form);
  one("button.primary", form).disabled = true;
}

async function preview(form) {
  forgetPlan(form);
  const [box, body, turn] = [one(".plan", form), bodyOf(form), turns.get(form)];
  box.ariaBusy = "true";
  if (!box.hasChildNodes()) box.append(element("p", "muted", "Working out what this would do…"));
  const { answer, problem } = await post(`${form.dataset.edit}/preview`, body, "Close this, and try again.");
  if (turn !== turns.get(form)) return;
  box.ariaBusy = null;
  box.replaceChildren(...(answer ? plan(form, answer) : [element("p", "banner warn", ...prose(problem))]));
  if (!answer?.runs.length) return;
  previewed.set(form, { ...body, fingerprint: answer.fingerprint });
  one("button.primary", form).disabled = false;
}

function showReport(form, isShown) {
  for (const part of all(".options, button.primary", form)) part.hidden = isShown;
}

function setBusy(form, isBusy) {
  form.ariaBusy = isBusy ? "true" : null;
  for (const part of all(".options, [data-closes]", form)) part.disabled = isBusy;
}

async function submit(form) {
  if (form.ariaBusy || !previewed.has(form)) return;
  setBusy(form, true);
  say(form, "");
  const body = { ...previewed.get(form), note: bodyOf(form).note };
  previewed.delete(form);
  const ifLost = "This may have been done. Look at the runs before you try again.";
  const { answer, status, problem } = await post(form.dataset.edit, body, ifLost);
  setBusy(form, false);
  if (!answer) {
    say(form, status === 409 ? "Things have changed since the preview, so nothing was done. This is the new plan." : problem);
    return preview(form);
  }
  form.reset();
  if ("many" in form.dataset) {
    one(".plan", form).replaceChildren(...report(answer));
    showReport(form, true);
    one("[data-closes]", form).focus();
    form.dispatchEvent(new Event("edited", { bubbles: true }));
  } else {
    form.closest("dialog").close();
  }
  refresh();
}

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second click of a double click must not confirm a plan that has only just appeared.
  if (event.detail > 1 && button?.form?.dataset.edit) return event.preventDefault();
  const form = button?.dataset.opens && formIn(document.getElementById(button.dataset.opens));
  if (form) preview(form);
});

// Neither of these events bubbles. A dialog stays open until its answer is there to be shown.
addEventListener("cancel", (event) => formIn(event.target)?.ariaBusy && event.preventDefault(), { capture: true });

// An update replaces a closed dialog that differs from the server's, and with it what was typed.
function tidy({ target }) {
  const form = !target.open && formIn(target);
  if (!form) return;
  forgetPlan(form);
  say(form, "");
  showReport(form, false);
  one(".plan", form).replaceChildren();
  one(".plan", form).ariaBusy = null;
}

addEventListener("close", tidy, { capture: true });

// A note is no part of a plan.
addEventListener("change", ({ target }) => {
  if (!target.form?.dataset.edit || target.name === "note") return;
  say(target.form, "");
  preview(target.form);
});

// This comes before the listener that sends other forms, and keeps it from sending these.
addEventListener(
  "submit",
  (event) => {
    if (!event.target.dataset.edit) return;
    event.preventDefault();
    event.stopPropagation();
    submit(event.target);
  },
  { capture: true },
);
