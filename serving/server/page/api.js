// Asking the server. Each failure is an Error in plain words, and a `Passing` one is worth another try.
const PATIENCE_MS = 5000;
const BUSY = [429, 502, 503, 504];
const NO_MODEL = "The server has no model yet.";

export const MAX_BYTES = 2000; // An export ignores the rest of a text.

export class Passing extends Error {}
export class VersionGone extends Passing {}

async function ask(address, signal, request) {
  const patience = AbortSignal.timeout(PATIENCE_MS);
  let response, body;
  try {
    response = await fetch(address, { ...request, signal: AbortSignal.any([signal, patience]) });
    body = await response.text();
  } catch {
    throw new Passing(patience.aborted ? "The server is not answering." : "The server cannot be reached.");
  }
  if (response.status === 404) throw new VersionGone(NO_MODEL);
  if (BUSY.includes(response.status)) throw new Passing("The server is busy.");
  const reply = parse(body);
  if (!response.ok || !reply) throw new Error(reply?.error ?? `The server's reply (${response.status}) cannot be read.`);
  return reply;
}

function parse(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null; // A proxy may send a page of its own.
  }
}

export async function describeModel(signal) {
  const model = await ask("model.json", signal);
  if (!model.version) throw new Passing(NO_MODEL);
  return { ...model, path: `v1/models/${encodeURIComponent(model.name)}` };
}

// The request names the version, so an answer never comes from another than the page shows.
export async function predict(model, text, signal) {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES));
  const sent = text.slice(0, read).toWellFormed();
  const body = JSON.stringify({ signature_name: model.signature, instances: [sent] });
  const reply = await ask(`${model.path}/versions/${model.version}:predict`, signal, { method: "POST", body });
  const row = reply.predictions?.[0];
  const labels = row?.top_labels ?? row?.top_emojis; // The first release's exports have only the second.
  if (!labels) throw new Error("This model is not an Emojify export.");
  const ranking = labels.map((label, rank) => ({ label, score: row.top_scores[rank] }));
  return { label: row.label ?? row.emoji, ranking, sent, isCut: read < text.length };
}
