/** Logging in, by a one-time link or a pasted token. */

import { requestJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redirectTo, reloadView } from "../lib/route.js";
import { formatError, renderError, renderHeading } from "../parts/blocks.js";
import { createField } from "../parts/fields.js";

/** @param {unknown} [linkError] the error from a login link */
function renderTokenForm(linkError) {
  const input = h("input", { type: "password", required: true, autofocus: true });
  const token = createField(
    "Token",
    input,
    "Whoever runs this service can give you a token or a link.",
  );

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    requestJson("POST", "session", { body: { token: input.value.trim() } }).then(
      reloadView,
      (error) => token.setError(formatError(error)),
    );
  }
  return h(
    "form",
    { class: "card narrow", onsubmit },
    renderHeading("Log in", "Population history from your lab’s genotypes."),
    linkError !== undefined && renderError(linkError),
    token.element,
    h("button", { class: "primary" }, "Log in"),
  );
}

/** @param {string} [code] of a link */
export async function renderLoginView(code) {
  if (!code) return renderTokenForm();
  history.replaceState(null, "", "#/"); // the code stays out of the browser's history
  try {
    await requestJson("POST", "session", { body: { code } });
  } catch (error) {
    // A link that is opened twice has already logged the user in.
    if (!(await requestJson("GET", "session")).user) return renderTokenForm(error);
  }
  return void redirectTo("#/");
}
