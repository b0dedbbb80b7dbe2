// All that the page knows is in `state`. Only `update` changes it, and the whole screen is then drawn from it again.
//
//   page.js        the screen: notices, the two panes, and starting
//   text.js        typing, swapping, and asking for translations
//   sentences.js   one sentence, with its warnings, alternatives and correction
//   words.js       pointing at a word
//   documents.js   the list of files
//   server.js      requests, and what goes wrong with them
//   dom.js         making the document equal to a view

const STORED = ["key", "source", "target", "text", "isTyped", "earlier", "choices", "drafts"]; // over a reload

export const state = {
  settings: null, // the server's languages and limits
  key: "",
  keyProblem: "",
  problem: null, // the last refusal of the text
  slowRequests: 0,

  source: "", // These two are what the reader chose last. `direction` gives what is served.
  target: "",
  text: "",
  isTyped: true, // false for a translation that a swap put into the field, until it is edited
  earlier: [], // the typed texts that a swap replaced, each with its source and target
  wantsSwap: false, // A swap waits until the translation is complete.
  split: null, // the text and the direction that were `asked`, with their `language` and `parts`, or a `notice`
  copyNote: "",

  // These are by `keyOf` a sentence, so that they stay with it whatever is typed around it.
  answers: {}, // from the server: its `versions`, `origin` and close `match`
  choices: {}, // the version that the reader picked or wrote
  drafts: {}, // a correction that is not saved yet
  opened: {}, // whether its alternatives are shown
  saves: {}, // how its last save went: `isRunning`, `isDone`, or a `problem`
  pointed: null, // the `row` and the `word` that the reader points at
  links: null, // the word `links` of that row, for its `key` and `text`

  files: [],
  isDragging: false,
};

let onChange = () => {};

export function update(changes) {
  Object.assign(state, changes);
  try {
    sessionStorage.setItem("state", JSON.stringify(Object.fromEntries(STORED.map((name) => [name, state[name]]))));
  } catch {} // A browser may refuse to store anything.
  onChange();
}

export function restore(draw) {
  onChange = draw;
  try {
    Object.assign(state, JSON.parse(sessionStorage.getItem("state")));
  } catch {}
}

// Return one of the state's tables with an entry changed. An undefined entry is not stored.
export const withEntry = (table, key, value) => ({ [table]: { ...state[table], [key]: value } });

// What follows from the state

export const AUTO = "auto";

export const languageOf = (code) => state.settings.languages.find((language) => language.code === code);

export function sources() {
  const codes = state.settings.languages.filter((language) => language.targets.length).map(({ code }) => code);
  return codes.length > 1 ? [...codes, AUTO] : codes;
}

export function targetsOf(source) {
  if (source !== AUTO) return languageOf(source)?.targets ?? [];
  return [...new Set(state.settings.languages.flatMap((language) => language.targets))];
}

export function direction() {
  const chosen = (codes, wanted) => (codes.includes(wanted) ? wanted : codes[0]);
  const source = chosen(sources(), state.source);
  return { source, target: chosen(targetsOf(source), state.target) };
}

// The attributes for text in a language. `lang` chooses the font, as between Chinese and Japanese.
export function written(code) {
  const language = languageOf(code);
  const dir = { true: "rtl", false: "ltr" }[language?.is_right_to_left] ?? "auto";
  return { lang: language ? code : "", dir, translate: "no" };
}

export const needsKey = () => Boolean(state.keyProblem || (state.settings?.needs_key && !state.key));

export function isCurrent(split) {
  const { source, target } = direction();
  return split?.asked.q === state.text && split.asked.source === source && split.asked.target === target;
}

export const keyOf = ({ source, target, sentence }) => JSON.stringify([source, target, sentence]);

// Return a row for each sentence of a split, with the `version` to show if it is translated.
export function rowsOf(split, answers = state.answers) {
  return (split?.parts ?? []).map((part, index) => {
    const row = { ...part, index, source: split.language, target: split.asked.target };
    const key = keyOf(row);
    return { ...row, key, answer: answers[key], version: state.choices[key] ?? answers[key]?.versions[0] };
  });
}

// Return the whole translation, or null while it is not complete.
export function translation() {
  const rows = rowsOf(state.split);
  if (!isCurrent(state.split) || !rows.every((row) => row.version)) return null;
  return rows.map((row) => row.before + row.version.text + row.after).join("");
}
