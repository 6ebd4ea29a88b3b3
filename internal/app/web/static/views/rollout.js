// How far each branch's newest release has got, wave by wave.

/** @import { Page, Rollout, Wave } from "../types.js" */
import { get, repeat } from "../api.js";
import { el, redraw } from "../dom.js";
import { count, sentence } from "../format.js";
import { card, meter, pill, releaseName, ticking, tone } from "../parts.js";

/** Each state of a wave borrows the look of a host's. */
const looks = new Map([
  ["passed", "ok"],
  ["promoted", "ok"],
  ["done", "ok"],
  ["failed", "failed"],
  ["aborted", "failed"],
  ["held", "paused"],
]);

/** @param {string} state */
function lookOf(state) {
  return looks.get(state) ?? "stale";
}

/** @param {Page} page */
export function followRollouts(page) {
  const cards = el("div", { class: "stack" });
  void repeat({ seen: 2000 }, page.signal, async () => {
    // When this fails so does the poll of the fleet, which says why.
    const answer = /** @type {{rollouts: Rollout[]} | undefined} */ (await get("rollout", page.signal).catch(() => undefined));
    if (answer) {
      redraw(cards, answer.rollouts, () => answer.rollouts.map(rolloutCard));
    }
  });
  return cards;
}

/** @param {Rollout} rollout */
function rolloutCard(rollout) {
  const waves = rollout.waves.filter((wave) => wave.hosts > 0 || lookOf(wave.state) !== "ok");
  const heading = el("span", { class: "spread" }, el("span", {}, "Rollout ", releaseName(rollout.release), " ", el("small", {}, rollout.branch)), pill(lookOf(rollout.state), rollout.state));
  return card(heading, el("ol", { class: "bars" }, waves.map((wave) => waveEntry(rollout, wave))));
}

/**
 * @param {Rollout} rollout
 * @param {Wave} wave
 */
function waveEntry(rollout, wave) {
  const look = lookOf(wave.state);
  const bar = meter([
    { kind: tone("ok"), size: wave.passed, label: `${wave.passed} passed` },
    { kind: tone(look), size: wave.applied - wave.passed, label: `${wave.applied - wave.passed} have it` },
    { kind: "rest", size: wave.hosts - Math.max(wave.applied, wave.passed), label: `${wave.hosts - wave.applied} to go` },
  ]);
  const name = el("span", {}, el("b", {}, wave.name), " ", el("span", { class: "dim" }, `${wave.applied} of ${count(wave.hosts, "host")} `), wave.release !== rollout.release && releaseName(wave.release));
  // A held wave's reason is the earlier wave's, which is shown there.
  const soaks = wave.state === "soaking" && wave.until && Date.parse(wave.until) > Date.now();
  const detail = soaks ? ticking(wave.until, "% to go") : wave.state !== "held" && wave.reason && sentence(wave.reason);
  return el("li", {}, el("p", { class: "spread" }, name, pill(look, wave.state)), bar, detail && el("p", { class: "message" }, detail));
}
