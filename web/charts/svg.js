/** Records the subset of the 2D canvas API that the charts use as SVG, with editable text. */

const NAMESPACE = "http://www.w3.org/2000/svg";
const XLINK = "http://www.w3.org/1999/xlink";
const IMAGE_SCALE = 3;
const ANCHORS = { left: "start", start: "start", center: "middle", right: "end", end: "end" };

/** Drawing programs ignore dominant-baseline, so text is shifted by these fractions of the font size. */
const BASELINE_SHIFT = /** @type {Record<string, number>} */ ({ middle: 0.35, top: 0.8 });

/** @param {...number} values */
function formatCoordinates(...values) {
  return values.map((value) => Number(value.toFixed(2))).join(" ");
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, unknown>} attributes
 */
function appendElement(parent, tag, attributes) {
  const element = document.createElementNS(NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, String(value));
  }
  return parent.appendChild(element);
}

/**
 * SVG 1.1 has no rgba(), so opacity is a separate attribute.
 * @param {string} role
 * @param {unknown} colour
 */
function getPaintAttributes(role, colour) {
  const parts = /^rgba\((.*),(.*)\)$/.exec(String(colour));
  if (!parts) return { [role]: colour };
  return { [role]: `rgb(${parts[1]})`, [`${role}-opacity`]: parts[2].trim() };
}

/**
 * An image as a URL, at print resolution: drawing programs would blur the cells of a small one.
 * @param {CanvasImageSource} image
 * @param {number} width
 * @param {number} height
 */
function encodeUpscaledImage(image, width, height) {
  const size = { width: IMAGE_SCALE * width, height: IMAGE_SCALE * height };
  const canvas = Object.assign(document.createElement("canvas"), size);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingEnabled = false;
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

/**
 * A canvas context that records SVG. The native context tracks styles and the transform, and measures
 * text; only the drawing methods are replaced.
 * @param {number} width
 * @param {number} height
 */
export function createSvgContext(width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const root = document.createElementNS(NAMESPACE, "svg");
  root.setAttribute("viewBox", `0 0 ${width} ${height}`);
  root.setAttribute("width", String(width));
  root.setAttribute("height", String(height));
  root.setAttribute("font-family", "Helvetica, Arial, sans-serif");

  const nativeContext = CanvasRenderingContext2D.prototype;
  /** @type {Element[]} the group that takes new shapes, for each saved state */
  const groups = [root];
  let path = "";
  let clipCount = 0;

  /**
   * @param {string} tag
   * @param {Record<string, unknown>} attributes
   */
  function appendShape(tag, attributes) {
    const matrix = context.getTransform();
    const { a, b, c, d, e, f } = matrix;
    const transform = !matrix.isIdentity && `matrix(${formatCoordinates(a, b, c, d, e, f)})`;
    return appendElement(groups[groups.length - 1], tag, { ...attributes, transform });
  }

  /** @type {Partial<CanvasRenderingContext2D>} */
  const recorder = {
    save() {
      nativeContext.save.call(context);
      groups.push(groups[groups.length - 1]);
    },
    restore() {
      nativeContext.restore.call(context);
      groups.pop();
    },
    beginPath: () => (path = ""),
    closePath: () => (path += path && "Z"),
    moveTo: (x, y) => (path += `M${formatCoordinates(x, y)}`),
    lineTo: (x, y) => (path += `${path ? "L" : "M"}${formatCoordinates(x, y)}`),
    rect: (x, y, w, h) =>
      (path += `M${formatCoordinates(x, y)}h${formatCoordinates(w)}v${formatCoordinates(h)}h${formatCoordinates(-w)}Z`),
    // Chart.js draws arcs only as whole circles.
    arc: (x, y, r) =>
      (path += `M${formatCoordinates(x - r, y)}a${formatCoordinates(r, r, 0, 1, 0, 0, -0.01)}Z`),
    clip() {
      const id = `clip${++clipCount}`;
      appendElement(appendElement(root, "clipPath", { id }), "path", { d: path });
      groups.push(appendElement(groups.pop() ?? root, "g", { "clip-path": `url(#${id})` }));
    },
    fill: () => appendShape("path", { d: path, ...getPaintAttributes("fill", context.fillStyle) }),
    stroke() {
      appendShape("path", {
        d: path,
        fill: "none",
        ...getPaintAttributes("stroke", context.strokeStyle),
        "stroke-width": context.lineWidth,
        "stroke-linejoin": context.lineJoin,
        "stroke-dasharray": context.getLineDash().join(" "),
      });
    },
    fillRect(...box) {
      context.beginPath();
      context.rect(...box);
      context.fill();
    },
    strokeRect(...box) {
      context.beginPath();
      context.rect(...box);
      context.stroke();
    },
    fillText(text, x, y) {
      if (!text) return;
      const size = Number(/([\d.]+)px/.exec(context.font)?.[1]);
      appendShape("text", {
        x: formatCoordinates(x),
        y: formatCoordinates(y + size * (BASELINE_SHIFT[context.textBaseline] ?? 0)),
        "font-size": size,
        "text-anchor": ANCHORS[context.textAlign],
        ...getPaintAttributes("fill", context.fillStyle),
      }).textContent = text;
    },
    /**
     * @param {CanvasImageSource} image
     * @param {...number} box
     */
    drawImage(image, ...box) {
      const [x, y, w, h] = box;
      const attributes = { x, y, width: w, height: h, preserveAspectRatio: "none" };
      appendShape("image", attributes).setAttributeNS(
        XLINK,
        "xlink:href",
        encodeUpscaledImage(image, w, h),
      );
    },
  };
  Object.assign(context, recorder);
  return { context, serialise: () => new XMLSerializer().serializeToString(root) };
}
