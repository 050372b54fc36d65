/** Saving files, named after the current view. */

import { findElement, h } from "./dom.js";

const MAX_TITLE_LENGTH = 40;
const URL_LIFETIME_MS = 60_000;

/**
 * @param {Blob} blob
 * @param {(string | undefined)[]} qualifiers follow the view's title in the file name
 * @param {string} extension with its dot
 */
export function saveFile(blob, qualifiers, extension) {
  const title = [...(findElement("h1").textContent ?? "")].slice(0, MAX_TITLE_LENGTH).join("");
  const words = [title, ...qualifiers].join(" ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["escapement"];
  const href = URL.createObjectURL(blob);
  h("a", { href, download: words.join("-") + extension }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}
