// Reading the server. The token comes once in the address, and is then kept for this origin alone.

const tokenKey = "pullet token";
let token = "";

/** The server refused the token. */
export class Unauthorized extends Error {}

/** Moves the token out of the address, so that a view's URL can be shared without it. */
export function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  if (given !== null) {
    remember(tokenKey, given);
    history.replaceState(null, "", location.pathname + location.hash);
  }
  token = given ?? recall(tokenKey) ?? "";
}

/** @param {string} key */
export function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null; // storage is turned off
  }
}

/**
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    // Storage is turned off, so the value lasts until the page is loaded again.
  }
}

/**
 * @param {string} route
 * @param {AbortSignal} [signal]
 */
export async function request(route, signal) {
  const response = await fetch(`api/${route}`, { headers: { "X-Pullet-Token": token }, signal: signal ?? null });
  if (response.ok) {
    return response;
  }
  const body = /** @type {{error?: string}} */ (await response.json().catch(() => ({})));
  const message = body.error ?? `the server answered ${response.status}`;
  if (response.status === 401) {
    token = recall(tokenKey) ?? token; // another tab may have been given a new one
    throw new Unauthorized(message);
  }
  throw new Error(message);
}

/**
 * @param {string} route
 * @param {AbortSignal} [signal]
 * @returns {Promise<unknown>}
 */
export async function get(route, signal) {
  const response = await request(route, signal);
  return response.json();
}

/**
 * @param {string} host
 * @param {string} part
 */
export function hostRoute(host, part) {
  return `hosts/${encodeURIComponent(host)}/${part}`;
}

/**
 * Runs work now and then after each pause, until signal. A tab that comes back into sight does not wait.
 * @param {{seen: number, hidden?: number}} pause in milliseconds; with no hidden, a hidden tab rests
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} work
 */
export async function repeat(pause, signal, work) {
  while (!signal.aborted) {
    await work();
    await rest(document.hidden ? pause.hidden : pause.seen, signal);
  }
}

/**
 * @param {number | undefined} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
function rest(milliseconds, signal) {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const timer = milliseconds === undefined ? undefined : setTimeout(wake, milliseconds);
    function wake() {
      clearTimeout(timer);
      listening.abort();
      resolve();
    }
    signal.addEventListener("abort", wake, { signal: listening.signal });
    document.addEventListener("visibilitychange", () => document.hidden || wake(), { signal: listening.signal });
  });
}
