/** Measuring and truncating the text of figures. */

export const FONT_SIZE_PX = 12;

/** @type {CanvasRenderingContext2D | undefined} */
let measuringContext;

export function getFont() {
  return `${FONT_SIZE_PX}px ${getComputedStyle(document.body).fontFamily}`;
}

/** @param {string} text */
export function measureText(text) {
  if (!measuringContext) {
    const canvas = document.createElement("canvas");
    measuringContext = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    measuringContext.font = getFont();
  }
  return measuringContext.measureText(text).width;
}

/**
 * Replaces the middle of `text` with an ellipsis, if it is wider than `maxWidth` pixels.
 * @param {string} text
 * @param {number} maxWidth
 */
export function truncateText(text, maxWidth) {
  const characters = [...text];
  let truncated = text;
  for (let n = characters.length >> 1; n > 0 && measureText(truncated) > maxWidth; n--)
    truncated = `${characters.slice(0, n).join("")}…${characters.slice(-n).join("")}`;
  return truncated;
}

/**
 * Breaks `text` at spaces into lines of at most `maxWidth` pixels.
 * @param {string} text
 * @param {number} maxWidth
 */
export function wrapText(text, maxWidth) {
  /** @type {string[]} */
  const lines = [];
  for (const word of text.match(/\S+/g) ?? []) {
    const extended = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && measureText(extended) <= maxWidth) lines[lines.length - 1] = extended;
    else lines.push(word);
  }
  return lines;
}
