// Words and figures.

/**
 * "1 host", or "1,200 hosts".
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * A length of time in its largest unit.
 * @param {number} seconds
 */
export function roughly(seconds) {
  const s = Math.max(seconds, 0);
  if (s < 90) {
    return `${Math.round(s)} s`;
  }
  if (s < 90 * 60) {
    return `${Math.round(s / 60)} min`;
  }
  return s < 48 * 3600 ? `${Math.round(s / 3600)} h` : `${Math.round(s / 86400)} d`;
}

/**
 * How long some work took.
 * @param {number} seconds
 */
export function took(seconds) {
  if (seconds < 0.001) {
    return "<1 ms";
  }
  if (seconds < 1) {
    return `${Math.round(seconds * 1000)} ms`;
  }
  return seconds < 90 ? `${seconds.toFixed(1)} s` : roughly(seconds);
}

/** @param {string | number} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}

/** @param {string | number} time */
export function day(time) {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) {
    return "Today";
  }
  return date.toLocaleDateString([], { weekday: "short", day: "numeric", month: "short" });
}

/**
 * A commit, or a release: a commit, "+" and a digest of its modules.
 * @param {string} id
 */
export function short(id) {
  const [commit = "", modules] = id.split("+");
  return modules === undefined ? commit.slice(0, 8) : `${commit.slice(0, 8)}+${modules.slice(0, 6)}`;
}

/**
 * A value of a fact or a query. A string is bare, null is empty, and the rest is JSON.
 * @param {unknown} value
 */
export function plain(value) {
  if (value === null || value === undefined) {
    return "";
  }
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  // A certname keeps its case.
  return /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}

/** @param {import("./types.js").Counts} counts */
export function outcome(counts) {
  /** @type {[number, string][]} */
  const parts = [
    [counts.failed, "failed"],
    [counts.skipped, "skipped"],
    [counts.changed, "changed"],
    [counts.refreshed, "refreshed"],
    [counts.pending, "would change"],
  ];
  return parts.filter(([n]) => n > 0).map(([n, word]) => `${n} ${word}`).join(", ") || "No change";
}

/** Orders names as people do, with web2 before web10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;
