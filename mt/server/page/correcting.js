// Editing a translation. The edit belongs to the text that it began with, whatever is typed meanwhile.

import { byId } from "./dom.js";
import { post } from "./server.js";

export class Correcting {
  #field = byId("correction");
  #note = byId("correction-note");
  #save = byId("save");
  #isKept;
  #onEnd;
  #asked = null;

  // `onEnd` gets the request that was corrected and its new translation, or nothing if the edit was cancelled.
  constructor(isKept, onEnd) {
    this.#isKept = isKept;
    this.#onEnd = onEnd;
    this.#save.textContent = isKept ? "Save" : "Done";
    this.#save.addEventListener("click", () => this.#finish());
    byId("cancel").addEventListener("click", () => this.#end());
    this.#field.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") this.#end();
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#save.click();
    });
  }

  begin(asked, translation) {
    this.#asked = asked;
    this.#field.value = translation;
    this.#note.textContent = this.#isKept
      ? "Saving sends your text and its correction to the people who run this server."
      : "This server keeps no corrections, but you can copy yours.";
    this.#showField(true);
    this.#field.focus();
  }

  async #finish() {
    const text = this.#field.value;
    this.#save.disabled = true;
    try {
      if (this.#isKept) await post("suggest", { ...this.#asked, s: text });
      const note = this.#isKept ? "Your correction is saved." : "As you corrected it.";
      this.#end({ asked: this.#asked, text, note });
    } catch (refusal) {
      this.#note.textContent = `Not saved. ${refusal.message}`;
    } finally {
      this.#save.disabled = false;
    }
  }

  #end(correction) {
    this.#showField(false);
    this.#onEnd(correction);
  }

  #showField(isShown) {
    this.#field.hidden = byId("correction-bar").hidden = !isShown;
    byId("translation").hidden = byId("result-bar").hidden = byId("details").hidden = isShown;
  }
}
