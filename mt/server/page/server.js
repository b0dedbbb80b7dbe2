// Calling the server. Addresses are relative, so that a proxy may put the page anywhere.

import { recall } from "./dom.js";

const NO_ANSWER = 0;
const BUSY = 429;
const DOWN = [NO_ANSWER, 502, 503, 504];
const GONE = "The server cannot be reached.";

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.needsKey = status === 403 && message.includes("API key");
    this.isPassing = status === BUSY || DOWN.includes(status);
  }
}

async function ask(path, options, read) {
  let response;
  try {
    response = await fetch(path, options);
    if (response.ok) return await read(response);
  } catch {
    throw new Refusal(NO_ANSWER, GONE);
  }
  const own = await response.json().then((body) => body.error, () => null); // a proxy answers in HTML
  const general = DOWN.includes(response.status) ? GONE : `The server refused this (${response.status}).`;
  throw new Refusal(response.status, own ?? general);
}

const asJson = (response) => response.json();

export const get = (path) => ask(path, {}, asJson);

export function post(path, fields, signal) {
  const body = JSON.stringify({ ...fields, api_key: recall("key") });
  return ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal }, asJson);
}

// Upload a file, and return its translation.
export async function translateFile(file, direction) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...direction, api_key: recall("key"), file })) body.append(name, value);
  const { translatedFileUrl } = await ask("translate_file", { method: "POST", body }, asJson);
  return ask(`download_file/${translatedFileUrl.split("/").pop()}`, {}, async (response) => {
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    return new File([await response.blob()], name, { type: "application/octet-stream" });
  });
}
