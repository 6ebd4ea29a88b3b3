// The pieces that several views share.

/** @import { Child } from "./dom.js" */
/** @import { Coverage, Host } from "./types.js" */
import { button, el, fill, groupBy, styled } from "./dom.js";
import { count, roughly, sentence, short } from "./format.js";

/** The states of a host, the most urgent first. */
export const states = ["failed", "silent", "stale", "paused", "ok"];

/**
 * The class that colours a state. A newer release may report one that this page does not know.
 * @param {string} state
 */
export function tone(state) {
  return `is-${states.includes(state) ? state : "stale"}`;
}

/**
 * A view's address.
 * @param {string[]} path
 * @param {Record<string, string | null | undefined>} [params]
 */
export function href(path, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value) {
      query.set(name, value);
    }
  }
  return `#/${path.map(encodeURIComponent).join("/")}${query.size > 0 ? `?${query.toString()}` : ""}`;
}

/**
 * @param {string} state
 * @param {string} [label]
 */
export function pill(state, label = state) {
  return el("span", { class: `pill ${tone(state)}` }, label);
}

/** @param {string} cause */
export function causeBadge(cause) {
  const known = cause === "commit" || cause === "data" ? cause : "drift";
  return el("span", { class: `badge cause-${known}` }, known);
}

/** @param {string} id */
export function releaseName(id) {
  return el("code", { class: "release", title: id }, short(id));
}

/** @param {Host} host */
export function appliedOf(host) {
  return host.applied_release || host.applied_commit;
}

/** @param {Host} host */
export function wantedOf(host) {
  return host.wanted_release || host.wanted_commit;
}

/**
 * A time that counts by itself.
 * @param {string | undefined} time
 * @param {string} [wording] with % for the length of time
 */
export function ticking(time, wording = "% ago") {
  if (!time) {
    return null;
  }
  const node = el("time", { datetime: time, title: new Date(time).toLocaleString(), "data-wording": wording });
  tick(node);
  return node;
}

/** @param {Element} node */
export function tick(node) {
  const apart = Math.abs(Date.now() - Date.parse(node.getAttribute("datetime") ?? "")) / 1000;
  const text = (node.getAttribute("data-wording") ?? "%").replace("%", roughly(apart));
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

/** @param {string} name */
export function hostLink(name) {
  return el("a", { href: href(["host", name]) }, name);
}

/**
 * A row of links that shows the first few, and the rest on request.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Child} link
 */
export function someLinks(items, link, few = 6) {
  const row = el("p", { class: "links" });
  const showAll = () => {
    fill(row, items.map(link));
    row.querySelectorAll("a")[few]?.focus();
  };
  const shown = items.length > few + 1 ? items.slice(0, few) : items;
  const more = shown.length < items.length && button(`${items.length - few} more`, showAll, "quiet");
  fill(row, [shown.map(link), more]);
  return row;
}

/**
 * @param {string} kind failed, stale or note
 * @param {Child[]} content
 */
export function notice(kind, ...content) {
  return el("div", { class: `notice is-${kind}` }, ...content);
}

/** @param {unknown} error */
export function failure(error) {
  return notice("failed", el("p", { class: "message" }, sentence(error)));
}

/** @param {Child[]} content */
export function empty(...content) {
  return el("p", { class: "empty" }, ...content);
}

/** @param {string} what */
export function waiting(what) {
  return el("p", { class: "empty waiting", role: "status" }, what);
}

/**
 * @param {Child} heading
 * @param {Child[]} content
 */
export function card(heading, ...content) {
  return el("section", { class: "card" }, el("h2", {}, heading), ...content);
}

/**
 * Names the hosts that an answer lacks, so that it never looks whole.
 * @param {Coverage} coverage
 */
export function gaps(coverage) {
  if (coverage.unanswered.length === 0) {
    return null;
  }
  const partial = coverage.unanswered.some((host) => !host.published);
  const heading = `${coverage.unanswered.length} of ${count(coverage.hosts, "host")} did not answer`;
  return notice(
    "stale",
    el("strong", {}, partial ? `This answer is partial: ${heading}.` : `${heading}.`),
    groupBy(coverage.unanswered, (host) => `${host.reason} ${String(host.published)}`).map((hosts) => [
      someLinks(hosts, (host) => hostLink(host.name)),
      el("p", { class: "dim" }, sentence(hosts[0].reason), hosts[0].published ? ". What it last published is used." : "."),
    ]),
  );
}

/**
 * One bar, in parts.
 * @param {{kind: string, size: number, label: string}[]} parts
 */
export function meter(parts) {
  const present = parts.filter((part) => part.size > 0);
  return el(
    "div",
    { class: "meter", role: "img", "aria-label": present.map((part) => part.label).join(", ") },
    present.map((part) => styled(el("span", { class: part.kind, title: part.label }), { "flex-grow": String(part.size) })),
  );
}

/**
 * A table that draws its rows a page at a time, so that a large one costs no more than a small one.
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Child[]} cellsOf
 * @param {{kind?: string, paging?: {shown: number}}} [options] paging lets the place outlast a redraw
 */
export function table(headings, items, cellsOf, options = {}) {
  const page = 100;
  const paging = options.paging ?? { shown: 0 };
  const body = el("tbody");
  const more = button("", () => show(paging.shown + 4 * page), "more");
  /** @param {number} upTo */
  function show(upTo) {
    for (const item of items.slice(body.childElementCount, upTo)) {
      body.append(el("tr", {}, cellsOf(item).map((cell) => el("td", {}, cell))));
    }
    paging.shown = upTo;
    more.hidden = upTo >= items.length;
    more.textContent = `Show more (${count(Math.max(items.length - upTo, 0), "row")} left)`;
  }
  show(Math.max(paging.shown, page));
  const head = el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading))));
  return [el("div", { class: "scroll" }, el("table", { class: options.kind }, head, body)), more];
}

/**
 * A box that narrows a list, and keeps its text in the view's address.
 * @param {string} label
 * @param {import("./types.js").Page} page
 * @param {() => void} changed
 */
export function filterBox(label, page, changed) {
  const box = el("input", { type: "search", class: "filter", placeholder: label, "aria-label": label, value: page.params.get("filter") ?? "", spellcheck: "false" });
  box.addEventListener("input", () => {
    page.params.set("filter", box.value);
    history.replaceState(null, "", href(page.path, Object.fromEntries(page.params)));
    changed();
  });
  return box;
}

/**
 * Whether each word of a filter is in one of some texts.
 * @param {URLSearchParams} params
 * @param {(string | undefined)[]} texts
 */
export function passes(params, texts) {
  const all = texts.join(" ").toLowerCase();
  return (params.get("filter") ?? "").toLowerCase().split(" ").every((word) => all.includes(word));
}

/**
 * Links of which one is the current choice.
 * @param {string} label
 * @param {{text: Child, href: string, current: boolean}[]} choices
 */
export function tabs(label, choices) {
  return el("nav", { class: "tabs", "aria-label": label }, choices.map((choice) => el("a", { href: choice.href, "aria-current": choice.current && "page" }, choice.text)));
}
