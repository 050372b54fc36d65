/** The findings of a dataset or a result. */

import { h } from "../lib/dom.js";
import { toDisplayMessage } from "../lib/messages.js";
import { rescaleTimes } from "../model/result.js";
import { renderCard, renderList } from "./blocks.js";

/**
 * @param {import("../types.js").Finding[]} findings
 * @param {import("./scale.js").TimeScale} [timeScale] converts the times in their messages
 */
export function renderFindings(findings, timeScale) {
  const messages = findings.map(({ message }) =>
    toDisplayMessage(timeScale ? rescaleTimes(message, timeScale) : message),
  );
  const none = h("p", { class: "muted" }, "Nothing unusual was noticed in the data.");
  return renderCard("Findings", messages.length > 0 ? renderList(messages) : none);
}
