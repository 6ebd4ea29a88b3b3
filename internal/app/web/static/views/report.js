// One run: what it changed, with diffs, and where its time went.

/** @import { Report, Resource, ResourceEvent } from "../types.js" */
import { button, el, styled } from "../dom.js";
import { clock, count, day, outcome, sentence, took } from "../format.js";
import { card, causeBadge, empty, meter, notice, pill, releaseName } from "../parts.js";

/** @param {Report} report */
export function drawReport(report) {
  const kind = [report.noop && "noop", report.one_off && "one-off"].filter(Boolean).join(", ");
  // What the resources below say is not said twice.
  const failed = (report.resources ?? []).filter((resource) => resource.failed);
  const told = failed.flatMap((resource) => (resource.events ?? []).map((event) => event.message));
  const error = !failed.some((resource) => report.error?.startsWith(resource.resource)) && report.error;
  const warnings = (report.warnings ?? []).filter((warning) => warning !== report.error && !told.some((message) => message.includes(warning)));
  const head = el(
    "section",
    { class: "card report" },
    el("header", {}, el("h2", {}, `Run ${report.id}`), pill(report.state), el("span", { class: "dim" }, `${day(report.started)} at ${clock(report.started)}, on ${report.trigger}${kind && ` (${kind})`}`)),
    el("p", {}, `${outcome(report.counts)}, of ${count(report.counts.total, "resource")}`, report.commit && [" in ", report.environment, " at ", releaseName(report.release ?? report.commit)]),
    report.subject && el("p", { class: "dim message" }, `“${report.subject}”`, report.author && `, by ${report.author}`),
    report.by && el("p", { class: "dim message" }, `Ordered by ${report.by}`),
    error && notice(report.state === "failed" ? "failed" : "stale", el("p", { class: "message" }, sentence(error))),
    warnings.map((warning) => notice("stale", el("p", { class: "message" }, warning))),
    resourceList(report),
    report.truncated && empty("Some of this run is left out, to bound the report's size."),
  );
  return [head, timeCard(report)];
}

/**
 * Failures come first. A host's first run can change thousands, so the rest wait to be asked for.
 * @param {Report} report
 */
function resourceList(report) {
  const few = 50;
  const all = (report.resources ?? []).toSorted((a, b) => Number(Boolean(b.failed)) - Number(Boolean(a.failed)));
  const list = el("ul", { class: "resources" }, all.slice(0, few).map((resource) => resourceEntry(report, resource)));
  const more = button(`Show ${all.length - few} more`, () => {
    list.append(...all.slice(few).map((resource) => resourceEntry(report, resource)));
    more.remove();
  }, "more");
  return [list, all.length > few && more];
}

/**
 * @param {Report} report
 * @param {Resource} resource
 */
function resourceEntry(report, resource) {
  const file = resource.file?.split(`/environments/${report.environment}/`).at(-1);
  const place = [file && `${file}:${resource.line ?? 0}`, resource.exporter && `exported by ${resource.exporter}`].filter(Boolean).join(", ");
  const cause = report.causes?.[resource.resource];
  const mark = resource.failed ? pill("failed") : cause && causeBadge(cause);
  return el(
    "li",
    {},
    el("p", { class: "spread" }, el("code", { class: "resource" }, resource.resource), mark),
    place && el("p", { class: "dim place" }, place),
    resource.skipped && el("p", { class: "message dim" }, "Skipped: it depends on a resource that failed."),
    resource.waiting && el("p", { class: "message" }, sentence(resource.waiting)),
    (resource.events ?? []).map(eventEntry),
  );
}

/** @param {ResourceEvent} event */
function eventEntry(event) {
  const text = event.message.replace(/(\{\w+\}[0-9a-f]{8})[0-9a-f]{24,}/g, "$1…");
  const message = el("p", { class: event.status === "failure" ? "message bad" : "message" }, event.property && el("b", {}, `${event.property}: `), text);
  return [message, event.output && el("pre", { class: "diff output", tabindex: 0 }, event.output), event.diff && diff(event.diff)];
}

/** @param {string} text */
function diff(text) {
  const lines = text.replace(/^\n+|\n$/g, "").split("\n");
  const firstHunk = Math.max(lines.findIndex((line) => line.startsWith("@@")), 0);
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  return el("pre", { class: "diff", tabindex: 0 }, el("code", {}, lines.slice(firstHunk).map((line) => el("span", { class: kinds[line.charAt(0)] }, `${line}\n`))));
}

/** @param {Report} report */
function timeCard(report) {
  const order = ["fetch", "mesh", "facts", "compile", "apply"];
  const phases = Object.entries(report.timings ?? {}).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  const rest = report.seconds - phases.reduce((sum, [, seconds]) => sum + seconds, 0);
  if (rest > report.seconds / 50) {
    phases.push(["other", rest]);
  }
  const parts = phases.map(([name, seconds]) => ({ kind: `phase-${order.includes(name) ? name : "other"}`, size: (1000 * seconds) / report.seconds, label: `${name} ${took(seconds)}` }));
  const types = Object.entries(report.type_timings ?? {});
  const resources = (report.resources ?? []).map((resource) => /** @type {[string, number]} */ ([resource.resource, resource.seconds]));
  return card(
    `Where its ${took(report.seconds)} went`,
    meter(parts),
    el("p", { class: "legend" }, parts.map((part) => el("span", { class: part.kind }, part.label))),
    el("div", { class: "halves" }, ranking("Applying, by type", types), ranking("The slowest of those above", resources)),
  );
}

/**
 * @param {string} heading
 * @param {[string, number][]} timings
 */
function ranking(heading, timings) {
  const top = timings.toSorted(([, a], [, b]) => b - a).slice(0, 6);
  const longest = top[0]?.[1];
  if (!longest) {
    return null;
  }
  const rows = top.map(([name, seconds]) =>
    el("li", {}, el("p", { class: "spread" }, el("span", { class: "clip", title: name }, name), el("span", { class: "dim" }, took(seconds))), styled(el("div", { class: "bar" }), { width: `${(100 * seconds) / longest}%` })),
  );
  return el("div", {}, el("h3", {}, heading), el("ul", { class: "ranking" }, rows));
}
