// The frame of the page: which view is shown, the poll of the fleet, and the keyboard.

/** @import { Child } from "./dom.js" */
/** @import { Host, Page, Survey } from "./types.js" */
import { get, recall, remember, repeat, takeToken, Unauthorized } from "./api.js";
import { byId, el, fill, redraw } from "./dom.js";
import { clock, sentence } from "./format.js";
import { empty, href, notice, tick } from "./parts.js";
import { changesView } from "./views/changes.js";
import { exportsView } from "./views/exports.js";
import { fleetView, needsAttention } from "./views/fleet.js";
import { hostView } from "./views/host.js";
import { queryView } from "./views/query.js";

/** @type {Map<string, (page: Page) => Child>} */
const views = new Map([
  ["fleet", fleetView],
  ["host", hostView],
  ["changes", changesView],
  ["query", queryView],
  ["exports", exportsView],
]);

/** @type {Survey | undefined} */
let survey;
/** @type {number | undefined} */
let lastHeard;
/** @type {Parameters<Page["onFleet"]>[0][]} */
let fleetListeners = [];
let viewTitle = "";
let leaving = new AbortController();

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Shows the view that the address names. */
function navigate() {
  const address = location.hash.replace(/^#\/?/, "");
  const queryAt = address.includes("?") ? address.indexOf("?") : address.length;
  const path = address.slice(0, queryAt).split("/").filter(Boolean).map(decode);
  const name = path[0] ?? "fleet";
  leaving.abort();
  leaving = new AbortController();
  fleetListeners = [];
  /** @type {Page} */
  const page = {
    path,
    params: new URLSearchParams(address.slice(queryAt)),
    signal: leaving.signal,
    onFleet: (listener) => fleetListeners.push(listener),
    setTitle: (title) => {
      viewTitle = title;
      showTitle();
    },
  };
  const main = byId("main");
  const subject = `${name} ${path[1] ?? ""}`;
  const movedOn = main.dataset.subject !== undefined && main.dataset.subject !== subject;
  main.dataset.subject = subject;
  fill(main, views.get(name)?.(page) ?? empty("There is no such view."));
  tellFleet();
  for (const link of byId("nav").children) {
    link.ariaCurrent = link.getAttribute("data-view") === (name === "host" ? "fleet" : name) ? "page" : null;
  }
  if (movedOn) {
    scrollTo(0, 0);
  }
  // The link that was followed may have gone with the old view, which would leave the keyboard nowhere.
  const first = main.querySelector("[autofocus], [data-focus]");
  if (first instanceof HTMLElement) {
    first.focus({ preventScroll: true });
  } else if (movedOn || (survey && document.activeElement === document.body)) {
    main.focus({ preventScroll: true });
  }
}

function tellFleet() {
  if (survey) {
    for (const listener of fleetListeners) {
      listener(survey.hosts ?? [], survey);
    }
  }
}

/** The tab itself says when something needs attention, or when the page no longer knows. */
function showTitle() {
  const offline = document.body.classList.contains("offline");
  const troubled = (survey?.hosts ?? []).filter(needsAttention).length;
  const mark = troubled > 0 ? `(${troubled}) ` : "";
  document.title = `${offline ? "(offline) " : mark}${viewTitle} · pullet`;
  const icon = offline || troubled > 0 ? "icon-alert.svg" : "icon.svg";
  if (byId("icon").getAttribute("href") !== icon) {
    byId("icon").setAttribute("href", icon);
  }
}

async function pollFleet() {
  const limit = 10_000;
  /** @type {unknown} */
  let trouble;
  try {
    survey = /** @type {Survey} */ (await get("fleet", AbortSignal.timeout(limit)));
    lastHeard = Date.now();
  } catch (error) {
    trouble = error;
  }
  document.body.classList.toggle("offline", trouble !== undefined);
  redraw(byId("pulse"), !trouble, () => (trouble ? "Offline" : "Live"));
  redraw(byId("banner"), trouble ? sentence(trouble) : "", () => trouble !== undefined && explain(trouble));
  const names = (survey?.hosts ?? []).map((host) => host.name);
  redraw(byId("names"), names, () => names.map((name) => el("option", { value: name })));
  tellFleet();
  showTitle();
}

/** @param {unknown} trouble */
function explain(trouble) {
  if (trouble instanceof Unauthorized) {
    return notice("failed", el("strong", {}, "This page needs its token. "), "Open the address that ", el("code", {}, "pullet ui"), " printed.");
  }
  const unreachable = trouble instanceof TypeError || trouble instanceof DOMException;
  const age = lastHeard === undefined ? "" : ` What you see is from ${clock(lastHeard)}.`;
  return notice("failed", el("strong", {}, unreachable ? "The server does not answer." : `${sentence(trouble)}.`), age, " Trying again.");
}

async function showSeat() {
  const seat = /** @type {{user: string, operator: string}} */ (await get("seat"));
  fill(byId("seat"), seat.operator ? ["Read-only. Requests are signed with ", el("code", {}, `${seat.operator.slice(0, 19)}…`)] : "Read-only, with no operator's key: reports and changes cannot be shown.");
}

/** @param {SubmitEvent} event */
function findHost(event) {
  event.preventDefault();
  const box = /** @type {HTMLInputElement} */ (byId("find"));
  const text = box.value.trim().toLowerCase();
  /** @type {Host[]} */
  const matches = (survey?.hosts ?? []).filter((host) => host.name.includes(text));
  const only = matches.find((host) => host.name === text) ?? (matches.length === 1 ? matches[0] : undefined);
  box.value = "";
  box.blur();
  location.hash = only ? href(["host", only.name]) : href([], { filter: text });
}

let lastKey = "";

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = event.target;
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
    if (event.key === "Escape") {
      byId("main").focus({ preventScroll: true });
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  const view = lastKey === "g" && ["fleet", "changes", "query", "exports"].find((name) => name[0] === event.key);
  lastKey = event.key;
  if (view) {
    event.preventDefault();
    location.hash = href(view === "fleet" ? [] : [view]);
  } else if (event.key === "/") {
    event.preventDefault();
    byId("find").focus();
  }
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  remember("pullet theme", root.dataset.theme);
}

takeToken();
document.documentElement.dataset.theme = recall("pullet theme") ?? "";
byId("theme").addEventListener("click", switchTheme);
byId("skip").addEventListener("click", () => byId("main").focus());
/** @type {HTMLFormElement} */ (byId("finder")).addEventListener("submit", findHost);
document.addEventListener("keydown", onKey);
addEventListener("hashchange", navigate);
setInterval(() => document.hidden || document.querySelectorAll("time[data-wording]").forEach(tick), 1000);
navigate();
void repeat({ seen: 2000, hidden: 15_000 }, new AbortController().signal, pollFleet);
showSeat().catch(() => undefined); // the poll says what is wrong
