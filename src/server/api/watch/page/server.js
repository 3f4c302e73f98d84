// Calls to the server, its token, and what the page says when the server goes and comes back.

const TOKEN_KEY = "token";
const POLL_MILLIS = 1000;
const DEADLINE_MILLIS = 20_000;

/** The server answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{detail: string, place?: TextPlace}} reply
   */
  constructor(status, { detail, place }) {
    super(detail);
    this.status = status;
    this.place = place;
  }
}

/** @typedef {"live" | "restarted" | "lost" | "locked" | "rejected"} Condition */

/** @type {(condition: Condition) => void} */
let report = () => {};
let instance = "";

/** @param {typeof report} listener */
export function onCondition(listener) {
  report = listener;
}

/** @param {string} token */
export function setToken(token) {
  // A header cannot carry other characters, and no token has them.
  sessionStorage.setItem(TOKEN_KEY, token.trim().replace(/[^ -~]/g, "?"));
}

/**
 * @template {keyof Replies} Name
 * @param {Name} name
 * @param {object} request
 * @param {AbortSignal} signal
 * @returns {Promise<Replies[Name]>}
 */
export async function call(name, request, signal) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  let response;
  let reply;
  try {
    response = await fetch(`watch/${name}`, {
      method: "POST",
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: JSON.stringify(request),
      signal: AbortSignal.any([signal, AbortSignal.timeout(DEADLINE_MILLIS)]),
    });
    reply = await response.json();
  } catch (cause) {
    if (!signal.aborted) report("lost");
    throw new Error("The server cannot be reached.", { cause });
  }
  signal.throwIfAborted();
  const answering = response.headers.get("dummy-snake-instance");
  if (response.status === 401) {
    sessionStorage.removeItem(TOKEN_KEY);
    report(token ? "rejected" : "locked");
  } else if (answering) {
    report(instance && instance !== answering ? "restarted" : "live");
    instance = answering;
  } else {
    // It is full, or has come back without the page.
    report("lost");
    throw new Error(reply.detail);
  }
  if (!response.ok) throw new Refusal(response.status, reply);
  return reply;
}

/**
 * Runs `update` now and about once a second, but never twice at once nor in a hidden tab.
 * @param {() => Promise<void>} update
 * @param {AbortSignal} signal
 */
export async function poll(update, signal) {
  while (!signal.aborted) {
    if (!document.hidden) await update();
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.charAt(0).toUpperCase() + message.slice(1);
}
