// Moves between views, and gives the keys their meaning.

import { actions, change, paint, release } from "./forms.js";
import * as outbox from "./outbox.js";

const PRESENCE_MS = 3000;
const main = document.querySelector("main");
const marker = outbox.randomId();
const trail = [];
const folded = new Set();
let answer = ""; // the address of the mark that this marker has open

const find = (selector) => main.querySelector(selector);

function showPresence({ progress, shared }) {
  document.querySelector("#progress").innerHTML = progress;
  document.querySelector("#shared").hidden = !shared;
}

// The view changes only here, at the marker's request, and takes no input meanwhile.
async function show(path) {
  if (main.inert) return false;
  document.activeElement.blur();
  main.inert = true;
  const { status, reply } = await outbox.ask("view", { path, marker });
  if (status === 200) {
    const scrolled = find(".reference")?.scrollTop ?? 0;
    main.innerHTML = reply.html;
    main.dataset.path = reply.path;
    answer = reply.answer;
    for (const part of main.querySelectorAll("details[id]")) part.open = !folded.has(part.id);
    find(".reference")?.scrollTo(0, scrolled);
    main.scrollTo(0, 0);
    find(".start-here")?.scrollIntoView({ block: "center" });
    showPresence(reply);
    paint();
  }
  main.inert = false;
  return status === 200;
}

async function go(path, { back = false } = {}) {
  const from = main.dataset.path;
  if (!(await show(path))) return;
  back ? trail.pop() : trail.push(from);
  history.pushState(null, "", `#/${main.dataset.path}`);
}

async function followAddress() {
  await show(location.hash.slice(2));
  if (main.dataset.path === undefined) await show("");
  history.replaceState(null, "", `#/${main.dataset.path ?? ""}`);
}

// A marker does not leave behind a mark that was refused, or that cannot be saved.
async function next() {
  const [form, link] = [find(".marking"), find("[data-key=Enter]")];
  if (!link || main.inert) return;
  document.activeElement.blur();
  main.inert = true;
  if (form) await release(form);
  main.inert = false;
  if (!(form && outbox.draftOf(form.dataset.address))) go(link.hash.slice(2));
}

const back = () => trail.length && go(trail.at(-1), { back: true });

function numberKey(event) {
  if (/^\d$/.test(event.key)) return Number(event.key);
  const shifted = event.shiftKey && event.code.match(/^Digit(\d)$/);
  return shifted ? 10 + Number(shifted[1]) : null;
}

// Returns whether the key meant something.
function onKey(event) {
  const { key, target } = event;
  const [form, number] = [find(".marking"), numberKey(event)];
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  const isControl = target.matches("a, button, summary");
  if (event.ctrlKey || event.metaKey) return ["Enter", "."].includes(key) && next();
  if (key === "Enter") {
    return (isTyping ? form && target.name === "typed" : !isControl) && next();
  }
  if (isTyping) return key === "Escape" && !target.blur();
  if (key === "Tab") {
    // What follows a mark and Tab is a comment, and must not be taken for keys.
    const toComment = form && !event.shiftKey && !isControl;
    return toComment && !form.elements.comment.focus();
  }
  if (form && number !== null) {
    if (!form.elements.tick) form.elements.typed.select(); // the digit then lands in the box
    else number ? actions.tick(form, number - 1) : actions.none(form);
    return Boolean(form.elements.tick);
  }
  const name = key.length === 1 ? key.toLowerCase() : key;
  const control = document.querySelector(`[data-key~="${CSS.escape(name)}"]`);
  control?.matches("textarea, [name=typed]") ? control.select() : control?.click();
  if (control?.matches("textarea")) control.selectionStart = control.value.length;
  return Boolean(control);
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.isComposing || main.inert) return;
  const isTyping = event.target.matches("textarea, input:not([type=checkbox])");
  if (event.repeat && !isTyping) return;
  if (onKey(event)) event.preventDefault();
});

addEventListener("click", (event) => {
  const control = event.target.closest("a[href^='#/'], button, summary");
  if (!control || event.ctrlKey || event.metaKey) return;
  if (event.detail) control.blur(); // after a mouse click, Enter still means "next"
  if (control.matches(".back")) back();
  if (!control.matches("a")) return;
  event.preventDefault();
  control.dataset.key === "Enter" ? next() : go(control.hash.slice(2));
});

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (!("submitted" in form.dataset)) return release(form);
  await change(form, {});
  if (form.isConnected && !outbox.draftOf(form.dataset.address)) show(main.dataset.path);
});

main.addEventListener(
  "toggle",
  ({ target }) => (target.open ? folded.delete(target.id) : folded.add(target.id)),
  true,
);
addEventListener("popstate", followAddress);
addEventListener("pagehide", () => {
  navigator.sendBeacon(`presence${location.search}`, JSON.stringify({ marker, answer: "" }));
});

await followAddress();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, PRESENCE_MS));
  if (main.inert) continue;
  const { status, reply } = await outbox.ask("presence", { marker, answer });
  if (status === 200) showPresence(reply);
}
