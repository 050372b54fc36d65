/** Buttons that run an asynchronous action, and confirmation dialogs. */

import { findElement, h, setChildren } from "../lib/dom.js";
import { renderError, renderRow, renderStack } from "./blocks.js";

const NOTICE_MS = 9000;

/**
 * A button that ignores clicks while `callback` runs, and shows its error as a notice.
 * @param {string} label
 * @param {() => unknown} callback
 * @param {string} [classes]
 */
export function createActionButton(label, callback, classes) {
  let isBusy = false;
  /** @param {MouseEvent} event */
  async function onclick({ detail: clickCount }) {
    // The second click of a double-click may land on another button after the layout has changed.
    if (isBusy || clickCount > 1) return;
    isBusy = true;
    try {
      await callback();
    } catch (error) {
      const notice = findElement("#notices").appendChild(renderError(error));
      setTimeout(() => notice.remove(), NOTICE_MS);
    }
    isBusy = false;
  }
  return h("button", { type: "button", class: classes, onclick }, label);
}

/**
 * Shows a modal dialog. If `onConfirm` throws, the dialog shows the error and stays open with its
 * content intact.
 * @param {string} title
 * @param {import("../lib/dom.js").Child} content
 * @param {string} confirmLabel
 * @param {() => unknown} onConfirm
 * @returns {Promise<void>} resolved when the dialog closes
 */
export function showDialog(title, content, confirmLabel, onConfirm) {
  const dialog = h("dialog", { "aria-label": title });
  const errorContainer = renderStack();
  const confirmButton = h("button", { class: "primary" }, confirmLabel);
  const closeButton = h("button", { type: "button", onclick: () => dialog.close() }, "Close");

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    confirmButton.disabled = true;
    try {
      await onConfirm();
      dialog.close();
    } catch (error) {
      setChildren(errorContainer, renderError(error));
    }
    confirmButton.disabled = false;
  }
  const buttons = renderRow(closeButton, confirmButton);
  const heading = h("h2", {}, title);
  dialog.append(h("form", { class: "stack", onsubmit }, heading, content, errorContainer, buttons));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.remove()));
  });
}
