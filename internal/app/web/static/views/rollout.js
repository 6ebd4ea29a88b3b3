import { el } from "../dom.js";
/** @param {import("../types.js").Page} page */
export function followRollouts(page) { return el("div", {class: page.path[0]}); }
