// A document that is dropped anywhere on the page, or chosen, comes back as a download.

import { byId, element } from "./dom.js";
import { translateFile } from "./server.js";

export function acceptDocuments(settings, languages) {
  const input = byId("file");
  const status = byId("document-status");

  async function translate(file) {
    const name = element("bdi", file.name);
    const line = element("p", "Translating ", name, "…");
    status.append(line);
    if (file.size > settings.most_upload_bytes) {
      line.replaceChildren(name, ` is larger than the limit of ${settings.most_upload_bytes / 1e6} MB.`);
      return;
    }
    try {
      const translated = await translateFile(file, languages.direction);
      const link = element("a", translated.name);
      link.href = URL.createObjectURL(translated);
      link.download = translated.name;
      line.replaceChildren("Translated: ", link);
      link.click();
    } catch (refusal) {
      line.replaceChildren(name, ` was not translated. ${refusal.message}`);
    }
  }

  async function translateAll(files) {
    for (const file of files) await translate(file);
  }

  input.accept = settings.suffixes.join(",");
  byId("choose").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    translateAll([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return; // dragged text goes to the field
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") translateAll([...event.dataTransfer.files]);
    });
  }
}
