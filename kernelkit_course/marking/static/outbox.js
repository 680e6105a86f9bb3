// Talks to the server, and keeps each change in the browser's storage until it is saved.
//
// A draft belongs to one form. It has the `state` that the marker saw, the `changes`
// made since, and those already `sent` but not yet answered. While it is `held` the
// marker is still typing; once it has a `refusal`, only the marker can send it again.

const RETRY_MS = 1000;
const TIMEOUT_MS = 20000;
const prefix = `kernelkit/${document.body.dataset.gradebook}/`;

export const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("");
export const events = new EventTarget();
export const connection = { problem: "" };
export const drafts = Object.keys(localStorage)
  .filter((key) => key.startsWith(prefix))
  .map((key) => JSON.parse(localStorage[key]));

const announce = (type, detail) => events.dispatchEvent(new CustomEvent(type, { detail }));

// Requests go one at a time, so a view is never older than a save made before it.
let queue = Promise.resolve();
function inTurn(job) {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

async function post(action, body) {
  let answer;
  try {
    const response = await fetch(action + location.search, {
      method: "POST",
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    answer = { status: response.status, reply: await response.json() };
  } catch {
    answer = { status: 503, reply: { error: "Cannot reach kernelkit mark." } };
  }
  answer.failed = answer.status >= 500 || answer.status === 403;
  connection.problem = answer.failed ? answer.reply.error : "";
  announce("change");
  return answer;
}

export const ask = (action, body) => inTurn(() => post(action, body));
export const draftOf = (address) => drafts.find((draft) => draft.address === address);
export const valueOf = (draft) => ({ ...draft.state.value, ...draft.sent, ...draft.changes });

function keep(draft) {
  announce("change");
  localStorage[draft.key] = JSON.stringify(draft);
}

export function discard(draft) {
  if (drafts.includes(draft)) drafts.splice(drafts.indexOf(draft), 1);
  localStorage.removeItem(draft.key);
  announce("change");
}

export function edit(form, changes, held) {
  let draft = draftOf(form.address);
  if (!draft) drafts.push((draft = { ...form, key: prefix + randomId() }));
  draft.changes = { ...draft.changes, ...changes };
  draft.held = held;
  if (!draft.newer) draft.refusal = "";
  keep(draft);
}

// Settle a draft that was refused as stale, for its author or for the saved version.
export function settle(draft, keepMine) {
  announce("state", { address: draft.address, state: draft.newer });
  if (!keepMine) return discard(draft);
  Object.assign(draft, { state: draft.newer, newer: null, refusal: "", held: false });
  keep(draft);
  flush();
}

async function send(draft) {
  // An unanswered save may have been stored, so it is repeated exactly.
  if (!draft.sent) Object.assign(draft, { sent: draft.changes, changes: null });
  keep(draft);
  const { address, state, sent } = draft;
  const value = { ...state.value, ...sent };
  const { status, reply, failed } = await post("save", { address, value, version: state.version });
  if (failed || !drafts.includes(draft)) return !failed;
  draft.sent = null;
  if (status === 200) {
    draft.state = reply;
    announce("state", { address, state: reply });
  } else {
    draft.newer = status === 409 ? reply : null;
    if (draft.newer) draft.refusal = "It was changed elsewhere after you opened it.";
    else if (!draft.changes) draft.refusal = reply.error; // or it may be put right already
    draft.changes = { ...sent, ...draft.changes };
  }
  draft.changes ? keep(draft) : discard(draft);
  return true;
}

const isReady = (draft) => draft.sent || !(draft.held || draft.refusal);

export function flush() {
  return inTurn(async () => {
    while (drafts.some(isReady) && (await send(drafts.find(isReady))));
  });
}

(async function retry() {
  if (connection.problem || drafts.some(isReady)) await flush();
  setTimeout(retry, RETRY_MS);
})();

addEventListener("beforeunload", (event) => drafts.length && event.preventDefault());
