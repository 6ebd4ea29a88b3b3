// One host: how it stands, its history with a report, its facts and its exports.

/** @import { Activity, Host, Page, Report, Run, SignedRequest, Status } from "../types.js" */
import { get, hostRoute, repeat } from "../api.js";
import { el, fill, groupBy, redraw } from "../dom.js";
import { clock, count, day, outcome, sentence } from "../format.js";
import { appliedOf, empty, failure, href, notice, pill, releaseName, tabs, ticking, tone, waiting, wantedOf } from "../parts.js";
import { exportsOf } from "./exports.js";
import { factsOf } from "./facts.js";
import { noteOf } from "./fleet.js";
import { drawReport } from "./report.js";

/** The history last read, so that moving from one run to another neither asks again nor loses the place in the list. */
let kept = { host: "", lastRun: "", scroll: 0, activity: /** @type {Activity | undefined} */ (undefined) };

/** @param {Page} page */
export function hostView(page) {
  const [, name = "", part = "run"] = page.path;
  page.setTitle(name);
  const heading = el("section", { class: "summary" }, el("h1", {}, name));
  const problems = el("div", { class: "stack" });
  page.onFleet((hosts) => {
    const host = hosts.find((other) => other.name === name);
    redraw(heading, host ?? null, () => (host ? describe(host) : [el("h1", {}, name), failure("no such host is in the fleet")]));
  });
  const choices = tabs("About this host", [
    { text: "Runs", href: href(["host", name]), current: part === "run" },
    { text: "Facts", href: href(["host", name, "facts"]), current: part === "facts" },
    { text: "Exports", href: href(["host", name, "exports"]), current: part === "exports" },
  ]);
  if (part === "facts") {
    return [heading, choices, factsOf(name, page)];
  }
  return [heading, problems, choices, part === "exports" ? exportsOf(name, page) : runsOf(name, page, problems)];
}

/** @param {Host} host */
function describe(host) {
  const silent = host.state === "silent";
  /** @type {[string, import("../dom.js").Child][]} */
  const fields = [
    [silent ? "Last applied" : "Applied", appliedOf(host) && releaseName(appliedOf(host))],
    ["Wants", wantedOf(host) && wantedOf(host) !== appliedOf(host) && releaseName(wantedOf(host))],
    ["Branch", host.branch],
    ["Wave", host.wave],
    ["Runs by", host.timer && "a timer"],
    ["Last ran", host.timer && ticking(host.reported)],
  ];
  const note = noteOf(host);
  return [
    el("div", { class: "title" }, el("h1", {}, host.name), pill(host.state), !silent && el("span", { class: "dim" }, ticking(host.since, "for %"))),
    el("dl", { class: "fields" }, fields.filter(([, value]) => value).map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value)))),
    note && notice(host.state === "ok" ? "note" : tone(host.state).slice("is-".length), el("p", { class: "message" }, note)),
  ];
}

/**
 * Polls the host's status, which needs no signature, and reads its history again only after a run.
 * @param {string} name
 * @param {Page} page
 * @param {HTMLElement} problems
 */
function runsOf(name, page, problems) {
  const asked = Number(page.path[3] ?? 0);
  if (kept.host !== name) {
    kept = { host: name, lastRun: "", scroll: 0, activity: undefined };
  }
  const own = kept;
  const list = el("nav", { class: "card history", "aria-label": "History" }, waiting("Asking the host"));
  const report = el("div", { class: "stack" });
  const trouble = el("div");
  const body = el("div", { class: "runs" }, list, report);
  list.addEventListener("scroll", () => (own.scroll = list.scrollTop));
  let shownRun = "";

  async function show() {
    const activity = own.activity;
    if (!activity) {
      return;
    }
    const run = asked ? activity.runs.find((other) => other.id === asked) : mostTelling(activity.runs);
    redraw(list, [activity, run?.id], () => historyList(name, activity, run?.id, asked > 0));
    const key = JSON.stringify(run ?? null);
    if (key === shownRun) {
      return;
    }
    if (run) {
      fill(report, drawReport(/** @type {Report} */ (await get(hostRoute(name, `reports/${run.id}`), page.signal))));
    } else {
      fill(report, empty(asked ? `Run ${asked} is no longer kept.` : "No run has been recorded yet."));
    }
    shownRun = key;
  }

  async function refresh() {
    const status = /** @type {Status} */ (await get(hostRoute(name, "status"), page.signal));
    redraw(problems, [status.problems, status.running], () => [
      (status.problems ?? []).map((problem) => notice("stale", el("p", { class: "message" }, sentence(problem)))),
      status.running && notice("note", waiting("A run is under way")),
    ]);
    const lastRun = JSON.stringify({ ...status, running: false, mesh: null });
    if (lastRun !== own.lastRun) {
      own.activity = /** @type {Activity} */ (await get(hostRoute(name, "history"), page.signal));
      own.lastRun = lastRun;
    }
    await show();
  }

  let first = show();
  queueMicrotask(() => (list.scrollTop = own.scroll)); // once the list is on the page
  void repeat({ seen: 3000 }, page.signal, async () => {
    try {
      await first;
      await refresh();
      redraw(trouble, "", () => null);
    } catch (error) {
      first = Promise.resolve();
      redraw(trouble, sentence(error), () => failure(error));
    }
    body.hidden = !own.activity;
  });
  return el("div", { class: "stack" }, trouble, body);
}

/**
 * The newest run, unless it had nothing to do and an earlier one did.
 * @param {Run[]} runs
 */
function mostTelling(runs) {
  return runs.find((run) => run.state !== "ok" || run.counts.changed + run.counts.refreshed + run.counts.pending > 0) ?? runs[0];
}

/**
 * @param {string} name
 * @param {Activity} activity
 * @param {number | undefined} current
 * @param {boolean} chosen whether the address names that run
 */
function historyList(name, activity, current, chosen) {
  const orders = activity.requests.filter((request) => request.order);
  const readings = activity.requests.filter((request) => !request.order);
  const entries = [
    ...activity.runs.map((run) => ({ time: run.started, node: runEntry(name, run, run.id === current, chosen) })),
    ...orders.map((order) => ({ time: order.time, node: requestEntry(order) })),
  ].sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
  return [
    groupBy(entries, (entry) => day(entry.time)).map((group) => [el("h3", {}, day(group[0].time)), el("ul", {}, group.map((entry) => entry.node))]),
    readings.length > 0 && el("details", {}, el("summary", { "data-key": "readings" }, `${count(readings.length, "reading")} by operators`), el("ul", {}, readings.map(requestEntry))),
  ];
}

/**
 * @param {string} name
 * @param {Run} run
 * @param {boolean} current
 * @param {boolean} chosen
 */
function runEntry(name, run, current, chosen) {
  const cause = run.repeats ? `${run.repeats + 1} runs alike` : run.trigger;
  const said = outcome(run.counts);
  const text = run.state === "ok" || run.counts.failed > 0 ? said : `${said}, ${run.state}`;
  const attributes = { class: `entry ${tone(run.state)}`, href: href(["host", name, "run", String(run.id)]), "aria-current": current && "true", "data-focus": current && chosen };
  return el("li", {}, el("a", attributes, el("time", {}, clock(run.started)), el("span", {}, el("b", {}, text), el("small", {}, `#${run.id} · ${cause}${run.noop ? " · noop" : ""}`))));
}

/** @param {SignedRequest} request */
function requestEntry(request) {
  const what = [request.action, request.detail, request.repeats && `(${request.repeats + 1} times)`].filter(Boolean).join(" ");
  const detail = el("span", {}, el("b", {}, what), el("small", {}, `by ${request.by}`), el("small", { title: request.signer }, `${request.signer.slice(0, 19)}…`), request.error && el("small", { class: "bad" }, request.error));
  return el("li", {}, el("div", { class: "entry order" }, el("time", {}, clock(request.time)), detail));
}
