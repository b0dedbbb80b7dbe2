// Pointing at a translated word marks the source words that the model attended to for it.

import { h } from "./dom.js";
import { post } from "./server.js";
import { state, update } from "./state.js";

const STRONG_WEIGHT = 0.7; // A weaker link gets a paler mark.

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

const isPointed = (row) => state.pointed?.row === row.index && Boolean(row.version);
const hasLinks = (row) => state.links?.key === row.key && state.links.text === row.version.text;

// Return the words of a text and what is between them. Like the server's, the positions count code points.
function segmentsOf(text) {
  let end = 0;
  return [...segmenter.segment(text)].map(({ segment, isWordLike }) => {
    const start = end;
    end += [...segment].length;
    return { text: segment, isWord: isWordLike, start, end };
  });
}

async function point(row, word) {
  update({ pointed: { row: row.index, word } });
  if (hasLinks(row)) return;
  const asked = { key: row.key, text: row.version.text, links: [] };
  update({ links: asked });
  const fields = { source: row.source, target: row.target, q: row.sentence, s: asked.text };
  const links = await post("page/links", fields).catch(() => null);
  if (state.links === asked) update({ links: links && { ...asked, links } });
}

// Return the handlers for a translation's mouse, finger and arrow keys.
export function pointing(row) {
  const leave = () => isPointed(row) && update({ pointed: null });
  const onkeydown = (event) => {
    const words = segmentsOf(row.version.text).filter((segment) => segment.isWord);
    const now = isPointed(row) ? words.findIndex((word) => word.start === state.pointed.word?.start) : -1;
    const forward = event.target.matches(":dir(rtl)") ? -1 : 1;
    const next = { ArrowRight: now + forward, ArrowLeft: now - forward, Home: 0, End: words.length - 1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(row, words.at(Math.min(Math.max(next, 0), words.length - 1)));
  };
  return {
    onpointerenter: () => point(row),
    onpointerleave: ({ pointerType }) => pointerType === "mouse" && leave(), // A finger leaves when it is lifted.
    onblur: leave,
    onkeydown,
  };
}

// Only the row that is pointed at gets an element for each word, so that a long text stays quick to draw.
export function pointableWords(row) {
  if (!isPointed(row)) return row.version.text;
  return segmentsOf(row.version.text).map((segment) => {
    if (!segment.isWord) return segment.text;
    const handle = () => point(row, segment);
    const isOwn = segment.start === state.pointed.word?.start;
    return h("span", { class: isOwn ? "word pointed" : "word", onpointerenter: handle, onclick: handle }, segment.text);
  });
}

// Return the segments of a row's source, each with the weight of its link to the word that is pointed at.
function weightedSource(row) {
  const word = isPointed(row) && hasLinks(row) && state.pointed.word;
  if (!word) return [{ text: row.sentence, weight: 0 }];
  const overlaps = ([start, end], segment) => start < segment.end && end > segment.start;
  const links = state.links.links.filter((link) => overlaps(link.translation, word));
  return segmentsOf(row.sentence).map((segment) => {
    const weights = links.filter((link) => overlaps(link.source, segment)).map((link) => link.weight);
    return { text: segment.text, weight: Math.max(0, ...weights) };
  });
}

export function markedSource(row) {
  const mark = ({ text, weight }) => h("mark", { class: weight < STRONG_WEIGHT && "weak" }, text);
  return weightedSource(row).map((segment) => (segment.weight ? mark(segment) : segment.text));
}

// Return what the marks show, for a screen reader.
export function spokenSource(rows) {
  const strong = rows.filter(isPointed).flatMap(weightedSource).filter(({ weight }) => weight >= STRONG_WEIGHT);
  return strong.length > 0 && `“${state.pointed.word.text}” came from “${strong.map(({ text }) => text).join(" ")}”`;
}
