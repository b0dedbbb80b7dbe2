// Calling the server. Addresses are relative, so that a proxy may put the page anywhere.

import { byId } from "./dom.js";
import { state, update } from "./state.js";

const SLOW_MS = 5000; // After this long without an answer, the page says that it is waiting.
const NO_ANSWER = 0;
const WRONG_KEY = 403;
const WRONG_INPUT = [400, 413];
const BUSY = 429;
const DOWN = [NO_ANSWER, 502, 503, 504];

class Refusal extends Error {
  constructor(status, message) {
    const general = DOWN.includes(status) ? "The server cannot be reached." : `The server refused this (${status}).`;
    super(status === WRONG_KEY ? "The key is wrong." : message ?? general);
    this.isAboutKey = status === WRONG_KEY;
    this.isAboutInput = WRONG_INPUT.includes(status);
    this.isPassing = status === BUSY || DOWN.includes(status);
  }
}

// Return what `read` makes of the response, or throw a Refusal. Any refusal of the key opens the form for it.
async function request(path, options, read = (response) => response.json()) {
  let response;
  try {
    response = await fetch(path, options);
    if (response.ok) return await read(response);
  } catch {
    throw new Refusal(NO_ANSWER);
  }
  const own = await response.json().then((body) => body.error, () => null); // A proxy answers in HTML.
  const refusal = new Refusal(response.status, own);
  if (refusal.isAboutKey) {
    update({ key: "", keyProblem: refusal.message });
    byId("key").select();
    byId("key").focus();
  }
  throw refusal;
}

async function watched(answer) {
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    update({ slowRequests: state.slowRequests + 1 });
  }, SLOW_MS);
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    if (isSlow) update({ slowRequests: state.slowRequests - 1 });
  }
}

export const get = (path, signal) => watched(request(path, { signal }));

export function post(path, fields, signal) {
  const body = JSON.stringify({ api_key: state.key, ...fields });
  return watched(request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal }));
}

export function upload(fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ api_key: state.key, ...fields })) body.append(name, value);
  return request("page/document", { method: "POST", body, signal });
}

export const download = (token, signal) => request(`download_file/${token}`, { signal }, (response) => response.blob());
