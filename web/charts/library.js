/** Chart.js, which index.html loads as a plain script. */

/** @type {typeof import("chart.js").Chart} */
export const Chart = Reflect.get(window, "Chart");

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
