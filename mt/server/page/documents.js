// Documents that are dropped anywhere on the page, or chosen. They are translated one at a time.

import { button, byId, h } from "./dom.js";
import { download, post, upload } from "./server.js";
import { direction, languageOf, needsKey, state, update } from "./state.js";

const PROGRESS_MS = 700;
const STATUS = {
  waiting: "Waiting",
  running: "Translating",
  done: "✓ Translated",
  doubtful: "⚠ Translated, with warnings",
  unchanged: "⚠ Nothing was translated",
  failed: "✕ Not translated",
  cancelled: "Cancelled",
};

export const isUnfinished = ({ status }) => status === "waiting" || status === "running";

export function documentsView() {
  const onchange = ({ target }) => {
    addFiles([...target.files].map((file) => ({ file })));
    target.value = ""; // so that the same file can be chosen again
  };
  return h("section", { id: "documents", class: state.isDragging && "dragging", "aria-label": "Translate a document" },
    h("p", {}, h("strong", {}, "Drop a document here"), " or ", button("Choose a file", () => byId("file").click())),
    h("p", { class: "quiet" }, "Word, Excel, subtitles, HTML, Markdown, PO, XLIFF, app strings, USFM or plain text"),
    h("input", { id: "file", type: "file", multiple: true, hidden: true, onchange }),
    h("ul", { "aria-live": "polite" }, state.files.map(fileView)),
  );
}

function fileView(entry) {
  const { id, file, source, target, status, share, messages = [], notes = [], links = [] } = entry;
  const nameOf = (code) => languageOf(code)?.name ?? "Any language";
  const canRepeat = status === "cancelled" || (status === "failed" && !entry.isFinal);
  return h("li", { key: id, id, class: `file ${status}` },
    h("p", {}, h("strong", {}, STATUS[status]), " · ", h("bdi", {}, file.name)),
    h("p", { class: "quiet" }, `${nameOf(source)} → ${nameOf(target)}`),
    status === "running" && h("progress", { "aria-label": "Progress", ...(share && { key: "known", value: share }) }),
    h("div", {}, messages.map((message) => h("p", {}, message))),
    h("div", { class: "quiet" }, notes.map((note) => h("p", {}, note))),
    h("div", { class: "bar" },
      isUnfinished(entry) && button("Cancel", () => cancel(entry)),
      canRepeat && button("Try again", () => change(id, { status: "waiting", messages: [] })),
      links.map(({ label, name, url }) => h("a", { href: url, download: name }, label)),
    ),
  );
}

export function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return; // Dragged text goes to the field.
  event.preventDefault();
  update({ isDragging: event.type === "dragover" });
  if (event.type !== "drop" || !state.settings) return;
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  addFiles(items.map((item) => ({ file: item.getAsFile(), isFolder: item.webkitGetAsEntry()?.isDirectory })));
}

function addFiles(added) {
  const entries = added.map(({ file, isFolder }) => {
    const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    const most = state.settings.most_upload_bytes;
    const refusal = (isFolder && "This is a folder. Drop the files that are in it.")
      || (file.size > most && `The file is larger than the limit of ${most / 1e6} MB. Split it.`);
    const status = refusal ? { status: "failed", messages: [refusal], isFinal: true } : { status: "waiting" };
    return { id, file, ...direction(), ...status };
  });
  update({ files: [...entries, ...state.files] });
  byId(entries[0]?.id)?.scrollIntoView({ block: "nearest" });
  translateNextFile();
}

function change(id, changes) {
  update({ files: state.files.map((entry) => (entry.id === id ? { ...entry, ...changes } : entry)) });
  translateNextFile();
}

function cancel({ id, work }) {
  work?.abort();
  change(id, { status: "cancelled" });
}

export async function translateNextFile() {
  const entry = state.files.find(({ status }) => status === "waiting");
  if (!entry || needsKey() || state.files.some(({ status }) => status === "running")) return;
  const work = new AbortController();
  change(entry.id, { status: "running", share: 0, work });
  followProgress(entry.id, work.signal);
  try {
    change(entry.id, await translated(entry, work.signal));
    byId(entry.id).querySelector(".done a, .doubtful a")?.click();
  } catch (refusal) {
    const failure = { status: "failed", messages: [refusal.message], isFinal: refusal.isAboutInput };
    if (!work.signal.aborted) change(entry.id, refusal.isAboutKey ? { status: "waiting" } : failure);
  } finally {
    work.abort();
  }
}

async function translated({ id, file, source, target }, signal) {
  const { name, token, is_changed, warnings, notes, review } = await upload({ job: id, source, target, file }, signal);
  const linkTo = (label, name, blob) => ({ label, name, url: URL.createObjectURL(blob) });
  const links = [linkTo(`Download ${name}`, name, await download(token, signal))];
  if (review) links.push(linkTo("List of texts to check", `${name}.csv`, new Blob([review], { type: "text/csv" })));
  const status = warnings.length ? "doubtful" : "done";
  return { status: is_changed ? status : "unchanged", messages: warnings, notes, links };
}

async function followProgress(id, signal) {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, PROGRESS_MS));
    const share = await post("page/progress", { job: id }, signal).catch(() => 0);
    if (share) change(id, { share });
  }
}
