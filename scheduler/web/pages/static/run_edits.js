// The dialogs that clear, mark and cancel. Each shows the API's preview, and sends back its fingerprint.

import { all, one } from "./dom.js";
import { bodyOf, problemOf, report, send } from "./forms.js";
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

function outcomes({ runs }) {
  const titles = { refused: "Refused", done: "Done", left_alone: "Left alone" };
  return Object.entries(titles).flatMap(([outcome, title]) => list(title, runs.filter((run) => run.outcome === outcome), reason));
}

const hideNotice = (form) => (one("[role=alert]", form).hidden = true);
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
  const reply = await send(`${form.dataset.edit}/preview`, body);
  if (turn !== turns.get(form)) return;
  box.ariaBusy = null;
  if (!reply?.ok) {
    const problem = reply ? problemOf(form, reply) : "No answer came from the server. Close this, and try again.";
    return box.replaceChildren(element("p", "banner warn", ...prose(problem)));
  }
  const { runs, fingerprint } = reply.answer;
  box.replaceChildren(...plan(form, reply.answer));
  if (!runs.length) return;
  // Each of many runs is held to its own plan, so that one which ends meanwhile does not stop the rest.
  const listed = runs.map(({ dag_id, run_id, fingerprint }) => ({ dag_id, run_id, fingerprint }));
  previewed.set(form, { ...body, ...("many" in form.dataset ? { where: null, runs: listed } : { fingerprint }) });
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
  hideNotice(form);
  const body = { ...previewed.get(form), note: bodyOf(form).note };
  previewed.delete(form);
  const reply = await send(form.dataset.edit, body);
  setBusy(form, false);
  // A browser closes a dialog at the second Escape, whatever the page says.
  if (!form.closest("dialog").open) form.closest("dialog").showModal();
  if (!reply?.ok) {
    const changed = "Things have changed since the preview, so nothing was done. This is the new plan.";
    report(form, reply?.status === 409 ? changed : problemOf(form, reply));
    return preview(form);
  }
  form.reset();
  if ("many" in form.dataset) {
    one(".plan", form).replaceChildren(...outcomes(reply.answer));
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
  hideNotice(form);
  showReport(form, false);
  one(".plan", form).replaceChildren();
  one(".plan", form).ariaBusy = null;
}

addEventListener("close", tidy, { capture: true });

// A note is no part of a plan.
addEventListener("change", ({ target }) => {
  if (!target.form?.dataset.edit || target.name === "note") return;
  hideNotice(target.form);
  preview(target.form);
});

addEventListener("submit", ({ target }) => target.dataset.edit && submit(target));
