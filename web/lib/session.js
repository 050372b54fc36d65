/** State that belongs to the logged-in user, and is discarded when the user changes. */

const USER_KEY = "user";

/** Carries the current user's name to the other tabs, which share the session cookie. */
const channel = new BroadcastChannel("session");
let controller = new AbortController();

/** The user for whom this tab holds state; "" if there is none. */
export function getSessionUser() {
  return sessionStorage.getItem(USER_KEY) ?? "";
}

/** A signal that is aborted when the user logs out, or another logs in. */
export function getSessionSignal() {
  return controller.signal;
}

/**
 * If `name` differs from the current user's, aborts that user's work and clears their stored state.
 * @param {string} name "" for no user
 * @returns {boolean} whether the user changed
 */
export function setSessionUser(name) {
  if (name === getSessionUser()) return false;
  controller.abort();
  controller = new AbortController();
  sessionStorage.clear();
  sessionStorage.setItem(USER_KEY, name);
  return true;
}

/** @param {string} name the user that the session cookie now identifies; "" for none */
export function broadcastSessionUser(name) {
  if (setSessionUser(name)) channel.postMessage(name);
}

/** @param {() => void} onChange called when another tab changes the user */
export function watchSession(onChange) {
  channel.onmessage = ({ data }) => setSessionUser(data) && onChange();
}

/**
 * Reads a value that lasts for this tab and user.
 * @param {string} key
 * @returns {any} null if there is none
 */
export function loadState(key) {
  return JSON.parse(sessionStorage.getItem(key) ?? "null");
}

/**
 * @param {string} key
 * @param {unknown} value null removes it
 */
export function saveState(key, value) {
  sessionStorage.setItem(key, JSON.stringify(value));
}
