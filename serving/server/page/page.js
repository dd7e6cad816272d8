// Keeping the answer in step with the text, and putting a chosen emoji into it.
import { Passing, VersionGone, describeModel, predict } from "./api.js";
import { showAnswer, showModel, showNothing, showProblem, showWaiting } from "./view.js";

// An answer outlives its text by no more than this. Clearing it at once would flicker with every key.
const STALE_MS = 150;
const RETRY_MS = 1000;

const box = document.getElementById("text");
const suggestions = document.getElementById("suggestions");

let model = null;
let latest = new AbortController();
let staleTimer = null;
let retryTimer = null;

// Resolves to null for a box with no text.
async function answerTo(text, signal) {
  const isKnown = model !== null;
  if (!isKnown) showModel((model = await describeModel(signal)));
  try {
    return text.trim() ? await predict(model, text, signal) : null;
  } catch (error) {
    if (signal.aborted) throw error;
    model = null; // The server may come back with another.
    if (error instanceof VersionGone && isKnown) return answerTo(text, signal);
    throw error;
  }
}

async function update() {
  latest.abort(); // A slow answer to older text must not replace a newer one.
  const { signal } = (latest = new AbortController());
  clearTimeout(retryTimer);
  staleTimer ??= setTimeout(showWaiting, STALE_MS);
  const outcome = await answerTo(box.value, signal).catch((error) => error);
  if (signal.aborted) return;
  clearTimeout(staleTimer);
  staleTimer = null;
  if (outcome instanceof Passing) {
    showProblem(`${outcome.message} This page will keep trying.`);
    retryTimer = setTimeout(update, RETRY_MS);
  } else if (outcome instanceof Error) {
    showProblem(outcome.message);
  } else if (outcome) {
    showAnswer(model, outcome);
  } else {
    showNothing();
  }
}

function insert(emoji) {
  const followsWord = /[\p{L}\p{N}\p{P}]$/u.test(box.value.slice(0, box.selectionStart));
  box.focus();
  // Unlike setRangeText, this can be undone, and fires `input`.
  document.execCommand("insertText", false, (followsWord ? " " : "") + emoji);
}

box.addEventListener("input", update);
suggestions.addEventListener("click", (event) => {
  const label = event.target.closest("button")?.querySelector(".label");
  if (label) insert(label.textContent);
});
// The box keeps the focus, so a phone's keyboard stays open.
suggestions.addEventListener("mousedown", (event) => event.preventDefault());
update(); // The browser may have restored the text.
