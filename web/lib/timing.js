/** Debouncing and cancellation, scoped to a view's abort signal. */

/**
 * Returns a function that runs `callback` once it has not been called for `delayMs`.
 * @param {() => unknown} callback
 * @param {number} delayMs
 * @param {AbortSignal} signal
 */
export function debounce(callback, delayMs, signal) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || callback(), delayMs);
  };
}

/**
 * Returns a function that creates a signal and aborts the previous one.
 * @param {AbortSignal} signal aborts them all
 */
export function createSignalSource(signal) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([signal, current.signal]);
  };
}
