// A timeline of what changed across the fleet, and why.

/** @import { ChangeGroup, Changes, Page } from "../types.js" */
import { get, repeat } from "../api.js";
import { button, el, groupBy, redraw, styled } from "../dom.js";
import { clock, count, day, sentence } from "../format.js";
import { appliedOf, causeBadge, empty, failure, filterBox, gaps, hostLink, href, notice, passes, releaseName, someLinks, tabs, waiting } from "../parts.js";

const causes = ["commit", "data", "drift"];

/** @param {Page} page */
export function changesView(page) {
  page.setTitle("Changes");
  const since = page.params.get("since") ?? "24h";
  const cause = page.params.get("cause");
  const heading = el("h1", {}, "Changes");
  const trouble = el("div");
  const body = el("div", { class: "stack" }, waiting("Asking every host"));
  /** @type {Changes | undefined} */
  let changes;
  function draw() {
    const all = changes;
    if (!all) {
      return;
    }
    const groups = all.changes.filter((group) => (!cause || group.cause === cause) && passes(page.params, [group.resource, group.commit, ...group.hosts.map((host) => host.name)]));
    heading.textContent = groups.length === 0 ? "Changes" : `${count(new Set(groups.map((group) => group.resource)).size, "resource")} changed on ${count(hostsOf(groups).length, "host")}`;
    redraw(body, [groups, all.unanswered, all.truncated, Math.floor(Date.now() / 600_000)], () => timeline(all, groups));
  }

  // Each reading costs every host a little, so it is made once a minute, or sooner if a host has moved on.
  let fleetNow = "";
  let asked = { fleet: "", at: 0 };
  page.onFleet((hosts) => (fleetNow = hosts.map((host) => host.state + appliedOf(host)).join()));
  void repeat({ seen: 5000 }, page.signal, async () => {
    if (fleetNow === asked.fleet && Date.now() - asked.at < 60_000) {
      return;
    }
    try {
      changes = /** @type {Changes} */ (await get(`changes?since=${encodeURIComponent(since)}`, page.signal));
      redraw(trouble, "", () => null);
      draw();
    } catch (error) {
      redraw(trouble, sentence(error), () => failure(error));
    }
    body.hidden = !changes;
    asked = { fleet: fleetNow, at: Date.now() };
  });

  const windows = tabs("How far back", ["1h", "12h", "24h", "7d"].map((text) => ({ text, href: href(["changes"], { since: text, cause }), current: text === since })));
  const kinds = tabs("Cause", [null, ...causes].map((kind) => ({ text: kind ?? "any cause", href: href(["changes"], { since, cause: kind }), current: kind === cause })));
  return [el("section", { class: "summary" }, heading), el("div", { class: "toolbar" }, windows, kinds, filterBox("Filter changes", page, draw)), trouble, body];
}

/** @param {ChangeGroup[]} groups */
function hostsOf(groups) {
  return [...new Set(groups.flatMap((group) => group.hosts.map((host) => host.name)))];
}

/**
 * @param {Changes} changes
 * @param {ChangeGroup[]} groups
 */
function timeline(changes, groups) {
  const forgetful = changes.truncated && notice("stale", el("strong", {}, "Some changes of that time are no longer kept, or are left out, by:"), someLinks(changes.truncated, hostLink));
  if (groups.length === 0) {
    return [gaps(changes), forgetful, empty(changes.complete ? "Nothing changed in that time." : "Nothing changed on the hosts that could tell.")];
  }
  // A commit is one event, however long it took to spread. Other changes are one if they came in the same few minutes.
  const events = groupBy(groups, (group) => `${group.cause} ${group.commit ?? Math.floor(Date.parse(group.last) / 300_000)}`);
  const days = groupBy(events, (event) => day(event[0].last)).map((ofDay) => [el("h2", { class: "day" }, day(ofDay[0][0].last)), el("ol", { class: "timeline" }, ofDay.map(eventEntry))]);
  return [gaps(changes), forgetful, histogram(changes, groups), ...days];
}

/**
 * When changes came, counted by host and resource.
 * @param {Changes} changes
 * @param {ChangeGroup[]} groups
 */
function histogram(changes, groups) {
  const columns = 48;
  // It begins a little before the first change, so that a young or quiet fleet is not one thin bar.
  const earliest = groups.reduce((time, group) => Math.min(time, Date.parse(group.first)), Date.now());
  const start = Math.max(Date.parse(changes.since), earliest - (Date.now() - earliest) / 8 - 1000);
  const width = (Date.now() - start) / columns;
  const moments = groups.flatMap((group) => group.hosts.map((host) => ({ cause: group.cause, column: Math.min(Math.max(Math.floor((Date.parse(host.time) - start) / width), 0), columns - 1) })));
  const tallies = Array.from({ length: columns }, (_, column) => moments.filter((moment) => moment.column === column));
  const tallest = Math.max(...tallies.map((tally) => tally.length));
  const bars = tallies.map((tally, column) => {
    const parts = groupBy(tally, (moment) => moment.cause).map((same) => styled(el("span", { class: `cause-${same[0].cause}` }), { height: `${(100 * same.length) / tallest}%` }));
    return el("div", { title: `${clock(start + column * width)}: ${count(tally.length, "change")}` }, parts);
  });
  const axis = el("p", { class: "spread dim" }, el("span", {}, `${day(start)}, ${clock(start)}`), el("span", { class: "legend" }, causes.map((cause) => el("span", { class: `cause-${cause}` }, cause))), el("span", {}, "now"));
  return el("section", { class: "card", "aria-hidden": "true" }, el("div", { class: "histogram" }, bars), axis);
}

/** @param {[ChangeGroup, ...ChangeGroup[]]} groups */
function eventEntry(groups) {
  const few = 8;
  const first = groups[0];
  const title = first.commit ? [releaseName(first.commit), " ", first.subject] : first.cause === "data" ? "New facts, peers or secrets" : "Mended what had strayed";
  const list = el("ul", { class: "resources" }, groups.slice(0, few).map(groupEntry));
  const more = button(`Show ${groups.length - few} more`, () => {
    list.append(...groups.slice(few).map(groupEntry));
    more.remove();
  }, "more");
  const head = el("header", {}, causeBadge(first.cause), el("h3", {}, title), el("span", { class: "dim" }, `${count(groups.length, "resource")} on ${count(hostsOf(groups).length, "host")}`));
  return el("li", { class: `cause-${first.cause}` }, el("time", { datetime: first.last }, clock(first.last)), el("div", { class: "card" }, head, list, groups.length > few && more));
}

/** @param {ChangeGroup} group */
function groupEntry(group) {
  const hosts = someLinks(group.hosts, (host) => el("a", { href: href(["host", host.name, "run", String(host.run)]) }, host.name, host.times > 1 && el("b", {}, ` ×${host.times}`)));
  return el("li", {}, el("code", { class: "resource" }, group.resource), el("p", { class: "note", title: group.message }, group.message), hosts);
}
