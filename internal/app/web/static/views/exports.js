// What hosts export to each other.

/** @import { Export, Page, Survey } from "../types.js" */
import { get, repeat } from "../api.js";
import { el, fill, groupBy, redraw } from "../dom.js";
import { byName, count, sentence } from "../format.js";
import { empty, failure, filterBox, hostLink, href, notice, passes, table, tabs, ticking, waiting } from "../parts.js";

/** @param {Page} page */
export function exportsView(page) {
  page.setTitle("Exports");
  return [el("section", { class: "summary" }, el("h1", {}, "Exports"), el("p", { class: "dim" }, "What hosts offer each other, collected or not. An export expires 7 days after its host last renewed it.")), exportsOf(undefined, page)];
}

/**
 * @param {string | undefined} host whose exports to show, or undefined for all
 * @param {Page} page
 */
export function exportsOf(host, page) {
  const list = el("div", {}, waiting("Reading the exports"));
  const paging = { shown: 0 };
  /** @type {Survey | undefined} */
  let survey;
  function draw() {
    const all = survey?.exports?.filter((item) => host === undefined || item.host === host) ?? [];
    const cold = survey?.mesh?.warm === false;
    if (survey) {
      redraw(list, [all, cold, page.params.get("filter")], () => [cold && notice("stale", "This host has not synced with the fleet, so some are missing."), ...exportTable(all, page, paging)]);
    }
  }
  void repeat({ seen: 10_000 }, page.signal, async () => {
    try {
      survey = /** @type {Survey} */ (await get("exports", page.signal));
      draw();
    } catch (error) {
      redraw(list, sentence(error), () => failure(error));
    }
  });
  return el("section", { class: "card" }, el("header", {}, el("h2", {}, "Exported resources"), filterBox("Filter exports", page, draw)), list);
}

/**
 * @param {Export[]} all
 * @param {Page} page
 * @param {{shown: number}} paging
 */
function exportTable(all, page, paging) {
  if (all.length === 0) {
    return [empty("Nothing is exported.")];
  }
  const type = page.params.get("type");
  const sorted = all.toSorted((a, b) => byName(a.type, b.type) || byName(a.title, b.title));
  const types = groupBy(sorted, (item) => item.type).map((group) => ({ text: [group[0].type, " ", el("span", { class: "dim" }, group.length)], href: href(page.path, { type: group[0].type }), current: group[0].type === type }));
  const choices = tabs("Types", [{ text: `All ${count(all.length, "export")}`, href: href(page.path), current: !type }, ...types]);
  const matching = sorted.filter((item) => (!type || item.type === type) && passes(page.params, [item.type, item.title, item.host, ...(item.tags ?? [])]));
  const cells = (/** @type {Export} */ item) => [details(item), hostLink(item.host), ticking(item.renewed)];
  return [choices, ...(matching.length > 0 ? table(["Resource", "Host", "Renewed"], matching, cells, { kind: "exports", paging }) : [empty("No export matches.")])];
}

/** @param {Export} item */
function details(item) {
  const body = el("div");
  const node = el("details", {}, el("summary", { "data-key": `${item.host} ${item.type} ${item.title}` }, el("code", { class: "resource" }, `${item.type}[${item.title}]`)), body);
  node.addEventListener("toggle", () =>
    fill(body, [
      el("pre", { class: "diff output" }, JSON.stringify(item.parameters, null, 2)),
      el("p", { class: "dim place" }, `${item.file ? `${item.file}:${item.line ?? 0}, in ` : "In "}${item.environment}. Tags: ${(item.tags ?? []).join(", ")}`),
    ]),
  );
  return node;
}
