// The fleet at a glance: what needs attention first, then releases and rollouts, then every host.

/** @import { Host, Page, Survey } from "../types.js" */
import { el, groupBy, redraw } from "../dom.js";
import { byName, count, sentence } from "../format.js";
import { appliedOf, card, empty, filterBox, hostLink, href, meter, notice, passes, pill, releaseName, someLinks, states, table, ticking, tone, waiting, wantedOf } from "../parts.js";
import { followRollouts } from "./rollout.js";

/**
 * A host that only waits its turn in a rollout is stale, but nobody need do anything about it.
 * @param {Host} host
 */
export function needsAttention(host) {
  const waitsItsTurn = host.state === "stale" && host.held;
  return (host.state !== "ok" && !waitsItsTurn) || Boolean(host.flapping);
}

/**
 * What there is to say of a host, beyond its state.
 * @param {Host} host
 */
export function noteOf(host) {
  if (host.state === "silent") {
    return sentence(`${host.silence ?? "not heard from"}${host.last_state ? `; it last reported ${host.last_state}` : ""}`);
  }
  const notes = [
    (host.state === "stale" && host.hold?.reason) || host.error,
    host.pause && `paused ${host.pause}`,
    host.pin && `pinned to ${host.pin.replace(/^([0-9a-f]{8})[0-9a-f]{32}/, "$1")}`,
    host.noop && "noop is set",
    host.flapping && "its exports change on every run",
  ];
  return notes.filter(Boolean).map(sentence).join("\n");
}

/** @param {Host} host */
function urgency(host) {
  return states.indexOf(host.state);
}

/** @param {Page} page */
export function fleetView(page) {
  page.setTitle("Fleet");
  const summary = el("section", { class: "summary" }, waiting("Reading the fleet"));
  const attention = el("div", { class: "stack" });
  const releases = el("div");
  const list = el("div");
  const paging = { shown: 0 };
  /** @type {Host[]} */
  let known = [];
  const drawList = () => redraw(list, [known, page.params.get("filter")], () => hostTable(known, page.params, paging));
  page.onFleet((hosts, survey) => {
    known = hosts.toSorted((a, b) => byName(a.name, b.name));
    redraw(summary, [known.map((host) => [host.name, host.state, needsAttention(host)]), survey.mesh?.warm], () => overview(known, survey, page.params));
    const troubled = known.filter(needsAttention);
    redraw(attention, [troubled, survey.problems], () => [survey.problems.map((problem) => notice("stale", sentence(problem))), troubled.length > 0 && attentionCard(troubled)]);
    redraw(releases, known.map((host) => [host.state, host.branch, appliedOf(host)]), () => releasesCard(known));
    drawList();
  });
  const hostsCard = el("section", { class: "card", id: "hosts" }, el("header", {}, el("h2", {}, "Hosts"), filterBox("Filter hosts", page, drawList)), list);
  const narrowed = page.params.has("state") || page.params.has("filter");
  const columns = el("div", { class: "columns" }, el("div", { class: "stack" }, !narrowed && attention, hostsCard), el("aside", { class: "stack" }, followRollouts(page), releases));
  return [summary, columns];
}

/**
 * @param {Host[]} hosts
 * @param {Survey} survey
 */
function headline(hosts, survey) {
  const troubled = hosts.filter(needsAttention).length;
  const held = hosts.filter((host) => host.state !== "ok").length;
  if (survey.mesh && !survey.mesh.warm) {
    return "This host has not synced with the fleet";
  }
  if (troubled > 0) {
    return `${troubled.toLocaleString("en")} of ${count(hosts.length, "host")} need${troubled === 1 ? "s" : ""} attention`;
  }
  if (held > 0) {
    return `${held.toLocaleString("en")} of ${count(hosts.length, "host")} wait${held === 1 ? "s" : ""} for a rollout`;
  }
  if (hosts.length <= 1) {
    return hosts.length === 1 ? "The one host is ok" : "No host has joined yet";
  }
  return `All ${count(hosts.length, "host")} are ok`;
}

/**
 * @param {Host[]} hosts
 * @param {Survey} survey
 * @param {URLSearchParams} params
 */
function overview(hosts, survey, params) {
  const chosen = params.get("state");
  const all = [...new Set([...states, ...hosts.map((host) => host.state)])];
  const tallies = all.map((state) => {
    const n = hosts.filter((host) => host.state === state).length;
    const attributes = { class: `tally ${tone(state)}${n === 0 ? " none" : ""}`, href: href([], { state: state === chosen ? null : state }), "aria-current": state === chosen && "true", "data-focus": state === chosen };
    return el("a", attributes, el("b", {}, n.toLocaleString("en")), pill(state));
  });
  return [el("div", { class: "lead" }, el("h1", {}, headline(hosts, survey)), el("nav", { class: "tallies", "aria-label": "Hosts by state" }, tallies)), hostMap(hosts)];
}

/**
 * A tile for each host. The table says the same to a keyboard or a screen reader, without a stop for each.
 * @param {Host[]} hosts
 */
function hostMap(hosts) {
  const named = hosts.length <= 24;
  const size = hosts.length <= 200 ? "medium" : "small";
  const tiles = hosts.map((host) =>
    el("a", { class: tone(host.state), href: href(["host", host.name]), title: `${host.name}: ${host.state}`, tabindex: -1 }, named && host.name.split(".")[0]),
  );
  return el("div", { class: `map ${named ? "named" : size}`, "aria-hidden": "true" }, tiles);
}

/**
 * Hosts of which there is the same to say share an entry.
 * @param {Host[]} troubled
 */
function attentionCard(troubled) {
  const most = 8;
  const groups = groupBy(troubled, (host) => `${host.state} ${noteOf(host)}`).sort((a, b) => urgency(a[0]) - urgency(b[0]) || b.length - a.length);
  const entries = groups.slice(0, most).map((hosts) => {
    const first = hosts[0];
    const since = first.state !== "silent" && ticking(hosts.map((host) => host.since ?? "").sort()[0], "for %");
    return el("li", {}, el("div", { class: "gutter" }, pill(first.state), el("small", {}, since)), el("div", {}, someLinks(hosts, (host) => hostLink(host.name)), el("p", { class: "message" }, noteOf(first))));
  });
  const left = groups.slice(most).flat().length;
  return card("Needs attention", el("ul", { class: "attention" }, entries), left > 0 && el("p", { class: "dim" }, `The table below starts with these, and ${count(left, "other")}.`));
}

/** @param {Host[]} hosts */
function releasesCard(hosts) {
  const groups = groupBy(hosts, (host) => `${host.branch} ${appliedOf(host)}`).sort((a, b) => b.length - a.length);
  const most = 8;
  const entries = groups.slice(0, most).map((group) => {
    const applied = appliedOf(group[0]);
    const parts = states.toReversed().map((state) => {
      const size = group.filter((host) => tone(host.state) === tone(state)).length;
      return { kind: tone(state), size, label: `${size} ${state}` };
    });
    const name = applied ? el("a", { href: href([], { filter: applied.slice(0, 8) }) }, releaseName(applied)) : "nothing applied";
    const others = { kind: "rest", size: hosts.length - group.length, label: "others" };
    return el("li", {}, el("p", { class: "spread" }, el("span", {}, name, " ", el("span", { class: "dim" }, group[0].branch)), el("span", {}, count(group.length, "host"))), meter([...parts, others]));
  });
  return card("Releases", el("ul", { class: "bars" }, entries), groups.length > most && el("p", { class: "dim" }, `And ${groups.length - most} more.`));
}

/**
 * @param {Host[]} hosts
 * @param {URLSearchParams} params
 * @param {{shown: number}} paging
 */
function hostTable(hosts, params, paging) {
  const state = params.get("state");
  const matching = hosts
    .filter((host) => !state || host.state === state)
    .filter((host) => passes(params, [host.name, host.state, host.branch, host.wave, appliedOf(host), noteOf(host)]))
    .sort((a, b) => Number(needsAttention(b)) - Number(needsAttention(a)) || urgency(a) - urgency(b));
  const narrowing = matching.length < hosts.length && el("p", { class: "dim" }, `${matching.length} of ${count(hosts.length, "host")}. `, el("a", { href: href([]) }, "Show all"));
  if (matching.length === 0) {
    return [narrowing, empty("No host matches.")];
  }
  /** @param {Host} host */
  const cells = (host) => [
    [hostLink(host.name), el("p", { class: "note", title: noteOf(host) }, noteOf(host))],
    pill(host.state),
    [appliedOf(host) && releaseName(appliedOf(host)), wantedOf(host) && wantedOf(host) !== appliedOf(host) && el("span", { class: "dim wanted" }, " → ", releaseName(wantedOf(host)))],
    host.state !== "silent" && ticking(host.since, "%"),
  ];
  return [narrowing, ...table(["Host", "State", "Release", "For"], matching, cells, { kind: "hosts", paging })];
}
