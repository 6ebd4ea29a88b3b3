// A host's facts, by dotted path. Each path leads to a query of it across the fleet.

/** @import { Page } from "../types.js" */
import { get, hostRoute } from "../api.js";
import { el, fill } from "../dom.js";
import { byName, plain } from "../format.js";
import { empty, failure, filterBox, href, passes, table, waiting } from "../parts.js";

/**
 * @param {unknown} value
 * @param {string[]} path
 * @returns {{path: string[], text: string}[]}
 */
function leaves(value, path) {
  const isHash = typeof value === "object" && value !== null && !Array.isArray(value);
  if (!isHash || Object.keys(value).length === 0) {
    return [{ path, text: plain(value) }];
  }
  return Object.entries(value).sort(([a], [b]) => byName(a, b)).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

/** @param {string[]} path */
function acrossFleet(path) {
  const field = `facts.${path.map((part) => (/^[\w-]+$/.test(part) ? part : JSON.stringify(part))).join(".")}`;
  return href(["query"], { q: `inventory[certname, ${field}] {}` });
}

/**
 * @param {string} host
 * @param {Page} page
 */
export function factsOf(host, page) {
  const list = el("div", {}, waiting("Asking the host"));
  /** @type {ReturnType<typeof leaves> | undefined} */
  let facts;
  function draw() {
    const matching = facts?.filter((fact) => passes(page.params, [fact.path.join("."), fact.text]));
    if (!matching) {
      return;
    }
    const cells = (/** @type {(typeof matching)[0]} */ fact) => [el("a", { href: acrossFleet(fact.path), title: "Compare across the fleet" }, fact.path.join(".")), fact.text];
    fill(list, matching.length > 0 ? table(["Fact", "Value"], matching, cells, { kind: "data facts" }) : empty("No fact matches."));
  }
  get(hostRoute(host, "facts"), page.signal).then(
    (all) => {
      facts = leaves(all, []);
      draw();
    },
    (/** @type {unknown} */ error) => fill(list, failure(error)),
  );
  return el("section", { class: "card" }, el("header", {}, el("h2", {}, "Facts"), filterBox("Filter facts", page, draw)), list);
}
