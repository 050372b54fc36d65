/** A request as the command that would submit it. */

/**
 * Quotes any text as one POSIX shell word.
 * @param {string} text
 */
function quoteShellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string} url
 * @param {object} request
 */
export function buildCurlCommand(url, request) {
  const members = Object.entries(request)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${JSON.stringify(name)}: ${JSON.stringify(value)}`);
  return [
    `curl ${quoteShellWord(url)}`,
    '-H "Authorization: Bearer $TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d ${quoteShellWord(`{\n    ${members.join(",\n    ")}\n  }`)}`,
  ].join(" \\\n  ");
}
