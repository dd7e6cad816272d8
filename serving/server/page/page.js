// Sentences, labels and errors reach the page through textContent alone, so they stay text.
const PAUSE_MS = 60;

const address = document.querySelector("main").dataset.address;
const [sentence, problem, emoji, emojified, scores, score] =
  ["sentence", "problem", "emoji", "emojified", "scores", "score"].map((id) => document.getElementById(id));
const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 });

let timer;
let latest = new AbortController();

function scoreRow(label, share) {
  const row = score.content.cloneNode(true);
  row.querySelector(".label").textContent = label;
  row.querySelector("progress").value = share;
  row.querySelector(".share").textContent = percent.format(share);
  return row;
}

function show(prediction, message = "") {
  problem.textContent = message;
  emoji.textContent = prediction?.emoji ?? "";
  emojified.textContent = prediction?.emojified ?? "";
  const labels = prediction?.top_emojis ?? [];
  scores.replaceChildren(...labels.map((label, rank) => scoreRow(label, prediction.top_scores[rank])));
}

async function predict(text, signal) {
  const response = await fetch(address, { method: "POST", body: JSON.stringify({ instances: [text] }), signal })
    .catch(() => Promise.reject(new Error("The server cannot be reached. Press Enter to try again.")));
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error ?? `The server answered with status ${response.status}.`);
  if (!reply.predictions?.[0]?.top_emojis) throw new Error("This model is not an Emojify export.");
  return reply.predictions[0];
}

async function update() {
  latest.abort(); // A slow answer to older text must not replace a newer one.
  const { signal } = (latest = new AbortController());
  try {
    const prediction = sentence.value.trim() ? await predict(sentence.value, signal) : null;
    if (!signal.aborted) show(prediction);
  } catch (error) {
    if (!signal.aborted) show(null, error.message);
  }
}

sentence.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE_MS);
});
sentence.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) update();
});
update(); // The browser may have restored the field.
