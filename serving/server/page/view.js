// What the page shows. Texts, labels and errors reach it as text nodes alone, so they stay text.
import { MAX_BYTES } from "./api.js";

// Digits are parts of emoji too, so a label must also hold a picture, half a flag or a keycap.
const EMOJI = /^(?=.*[\p{Extended_Pictographic}\p{Regional_Indicator}\u20e3])[\p{Extended_Pictographic}\p{Emoji_Component}]+$/u;
// A suggestion needs this share of the best one's score. Below it the ranking is noise, and may be flippant.
const LEAST_SHARE = 0.1;
// People put 😂 beside 😭 in jest, and a model learns that. Where sorrow or sympathy leads, it may be no jest.
const SORROWFUL = /[🙏😢💔🫂😔😭😞😥😿🙁☹🥀🕊🕯]/u;
const CHEERFUL = /[😀😃😄😁😆😅🤣😂🙂🙃😉😊☺😇🥰😍🤩😘😋😛😜🤪😝🤭😏😎🤠🥳😺😸😹🤡💀☠🙈🎉🎊🎈🥂🍻🍾🙌👏👍💃🕺🔥✨]/u;

const element = (id) => document.getElementById(id);
const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 });
const count = new Intl.NumberFormat("en");

const givesEmoji = (model) => model.labels.length > 0 && model.labels.every((label) => EMOJI.test(label));

// A long label may have no spaces, and should then break after its punctuation, not within a word.
const breakable = (label) => label.split(/(?<=[_/|.:])/).flatMap((part) => [part, document.createElement("wbr")]);

export function showModel(model) {
  const forEmoji = givesEmoji(model);
  document.title = `${model.name} · Emojify`;
  element("name").textContent = model.name;
  element("version").textContent = `version ${model.version}` + (forEmoji ? `, ${count.format(model.labels.length)} emoji` : "");
  element("prompt").textContent = forEmoji ? "Type a message" : "Type a text";
  element("address").textContent = `POST /${model.path}:predict`;

  // Emoji are counted and not listed, since a list would put cheerful ones beside a grave message.
  const listed = forEmoji ? [] : model.labels;
  const labels = element("labels");
  labels.hidden = listed.length === 0;
  labels.querySelector("summary").textContent = `${count.format(listed.length)} labels`;
  labels.querySelector("ul").replaceChildren(...listed.map((label) => {
    const item = document.createElement("li");
    item.append(...breakable(label));
    return item;
  }));
}

export function showAnswer(model, answer) {
  const doubt = isGuess(model, answer) ? "The scores are low. The text may be unlike any that the model learned from." : "";
  const cut = whatWasRead(model, answer);
  if (!givesEmoji(model)) {
    show({ verdict: answer.label || "No answer", scores: answer.ranking, sign: doubt, cut });
  } else if (answer.label) {
    show({ suggestions: worthSuggesting(answer.ranking), sign: doubt, cut });
  } else {
    show({ sign: "No emoji for this message.", cut });
  }
}

export const showNothing = () => show({});
export const showProblem = (problem) => show({ problem });

export function showWaiting() {
  if (!element("problem").textContent) show({ sign: "Waiting for the server…" });
}

function worthSuggesting(ranking) {
  const [best] = ranking;
  const likely = ranking.filter(({ score }) => score >= LEAST_SHARE * best.score);
  return SORROWFUL.test(best.label) ? likely.filter(({ label }) => !CHEERFUL.test(label)) : likely;
}

// The model gives unfamiliar text about an even share for each label.
function isGuess(model, { ranking }) {
  const even = 1 / (model.labels.length || ranking.length);
  return ranking[0].score < even + Math.min(0.15, 2 * even);
}

function whatWasRead(model, { sent, isCut }) {
  const words = [...sent.matchAll(/\S+/g)];
  const upTo = (limit, end) => `The model read at most the first ${limit}, up to “…${[...sent.slice(0, end)].slice(-24).join("")}”.`;
  if (model.max_words && words.length > model.max_words) {
    return upTo(`${count.format(model.max_words)} words`, words[model.max_words].index - 1);
  }
  return isCut ? upTo(`${count.format(MAX_BYTES)} bytes`, sent.length) : "";
}

function show({ problem = "", verdict = "", sign = "", cut = "", suggestions = [], scores = [] }) {
  for (const [id, text] of Object.entries({ problem, verdict, sign, cut })) {
    // A screen reader would say it again.
    if (element(id).textContent !== text) element(id).replaceChildren(...(text ? breakable(text) : []));
  }
  element("scores").replaceChildren(...scores.map((entry) => filled("score", entry)));

  const bar = element("suggestions");
  const focused = [...bar.children].indexOf(document.activeElement);
  bar.replaceChildren(...suggestions.map((entry) => filled("suggestion", entry)));
  if (focused >= 0) (bar.children[focused] ?? element("text")).focus();
}

function filled(template, { label, score }) {
  const copy = element(template).content.cloneNode(true);
  copy.querySelector(".label").append(...breakable(label));
  copy.querySelector(".share").textContent = percent.format(score);
  copy.querySelector("progress")?.setAttribute("value", score);
  return copy;
}
