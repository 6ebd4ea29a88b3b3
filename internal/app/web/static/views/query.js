// Asking the fleet, in PQL.

/** @import { Page, QueryResult } from "../types.js" */
import { get, request } from "../api.js";
import { button, el, fill } from "../dom.js";
import { count, plain, took } from "../format.js";
import { card, empty, failure, gaps, hostLink, href, notice, table, waiting } from "../parts.js";

const examples = [
  ["Operating systems", "inventory[facts.os.name, facts.os.release.full, count()] { group by facts.os.name, facts.os.release.full }"],
  ["Kernels and uptime", "inventory[certname, facts.kernelrelease, facts.system_uptime.days] { order by certname }"],
  ["Versions of a package", 'package_inventory[version, count()] { package_name = "openssl" group by version }'],
  ["Who has which class", 'resources[title, count()] { type = "Class" group by title }'],
  ["Managed files", 'resources[certname, title, file, line] { type = "File" }'],
];

/** @param {Page} page */
export function queryView(page) {
  page.setTitle("Query");
  const query = page.params.get("q") ?? "";
  const box = el("textarea", { rows: 3, "aria-label": "Query", placeholder: 'inventory[certname] { facts.os.family = "Debian" }', spellcheck: "false", autocapitalize: "off", "data-focus": true }, query);
  box.setSelectionRange(query.length, query.length);
  const form = el("form", { class: "card ask" }, box, el("div", { class: "spread" }, el("span", { class: "dim" }, "inventory, nodes, facts, package_inventory or resources"), el("button", { type: "submit", class: "primary", title: "Enter" }, "Ask the hosts")));
  const answer = el("div", { class: "stack", "aria-live": "polite" });

  async function ask() {
    fill(answer, waiting("Asking every host"));
    const began = performance.now();
    try {
      const result = /** @type {QueryResult} */ (await get(`query?q=${encodeURIComponent(query)}`, page.signal));
      fill(answer, resultCard(query, result, (performance.now() - began) / 1000));
    } catch (error) {
      fill(answer, failure(error));
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const wanted = box.value.trim();
    if (wanted !== query) {
      location.hash = href(["query"], { q: wanted });
    } else if (query) {
      void ask();
    }
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  if (query) {
    void ask();
  } else {
    const entries = examples.map(([label, text]) => el("li", {}, el("a", { href: href(["query"], { q: text }) }, label), el("p", { class: "note" }, el("code", {}, text))));
    fill(answer, card("Examples", el("ul", { class: "resources" }, entries)));
  }
  return [el("section", { class: "summary" }, el("h1", {}, "Query")), form, answer];
}

/**
 * @param {string} query
 * @param {QueryResult} result
 * @param {number} seconds
 */
function resultCard(query, result, seconds) {
  const trouble = el("div");
  const download = button("Download CSV", () => void saveCSV(query).catch((/** @type {unknown} */ error) => fill(trouble, failure(error))));
  const cells = (/** @type {Record<string, unknown>} */ row) => result.columns.map((column) => (column === "certname" ? hostLink(plain(row[column])) : plain(row[column])));
  const answered = result.hosts - result.unanswered.filter((host) => !host.published).length;
  const source = answered < result.hosts ? `${answered} of ${count(result.hosts, "host")}` : count(result.hosts, "host");
  const head = el("header", {}, el("h2", {}, count(result.rows.length, "row")), el("span", { class: "dim grow" }, `from ${source}, in ${took(seconds)}`), download);
  return [
    gaps(result),
    (result.warnings ?? []).map((warning) => notice("stale", warning)),
    trouble,
    el("section", { class: "card" }, head, result.rows.length > 0 ? table(result.columns, result.rows, cells, { kind: "data" }) : empty("Nothing matches.")),
  ];
}

/**
 * The server writes the file, so that it is the same as the command's. Its name says if it is partial.
 * @param {string} query
 */
async function saveCSV(query) {
  const response = await request(`query.csv?q=${encodeURIComponent(query)}`);
  const name = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "query.csv";
  const address = URL.createObjectURL(await response.blob());
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
