// The JSON of the routes under /api/, as far as the page reads it. This file holds no code.

/**
 * @typedef {object} Host
 * @property {string} name
 * @property {string} state
 * @property {string} applied_commit
 * @property {string} wanted_commit
 * @property {string} [applied_release]
 * @property {string} [wanted_release]
 * @property {string} error
 * @property {string} branch
 * @property {string} [since]
 * @property {string} [reported]
 * @property {string} [pause]
 * @property {string} [pin]
 * @property {string} [wave]
 * @property {string} [silence]
 * @property {string} [last_state]
 * @property {boolean} [held]
 * @property {boolean} [noop]
 * @property {boolean} [timer]
 * @property {boolean} [away]
 * @property {boolean} [flapping]
 * @property {{reason?: string}} [hold]
 */

/** @typedef {{type: string, title: string, host: string, environment: string, renewed: string, tags: string[] | null, parameters: unknown, file?: string, line?: number}} Export */
/** @typedef {{hosts?: Host[], exports?: Export[], problems: string[], mesh?: {warm: boolean}}} Survey */

/** @typedef {{name: string, release: string, state: string, reason?: string, until?: string, hosts: number, applied: number, passed: number}} Wave */
/** @typedef {{branch: string, release: string, state: string, waves: Wave[]}} Rollout */

/** @typedef {{total: number, changed: number, failed: number, skipped: number, refreshed: number, pending: number}} Counts */

/**
 * @typedef {object} Run
 * @property {number} id
 * @property {string} started
 * @property {number} seconds
 * @property {string} trigger
 * @property {number} [repeats]
 * @property {string} environment
 * @property {string} commit
 * @property {string} [release]
 * @property {string} [subject]
 * @property {string} [author]
 * @property {string} [by]
 * @property {string} state
 * @property {string} [error]
 * @property {boolean} [noop]
 * @property {boolean} [one_off]
 * @property {Counts} counts
 */

/** @typedef {{property?: string, status: string, message: string, diff?: string, output?: string}} ResourceEvent */
/** @typedef {{resource: string, file?: string, line?: number, exporter?: string, seconds: number, changed?: boolean, failed?: boolean, skipped?: boolean, refreshed?: boolean, waiting?: string, events?: ResourceEvent[]}} Resource */
/** @typedef {Run & {timings: Record<string, number> | null, type_timings?: Record<string, number>, resources: Resource[] | null, causes?: Record<string, string>, warnings?: string[], truncated?: boolean}} Report */

/** @typedef {{running: boolean, last_run: Run | null, problems: string[] | null}} Status */
/** @typedef {{time: string, action: string, detail?: string, order: boolean, signer: string, by: string, repeats?: number, error?: string}} SignedRequest */
/** @typedef {{runs: Run[], requests: SignedRequest[]}} Activity */

/** @typedef {{hosts: number, complete: boolean, unanswered: {name: string, reason: string, published?: boolean}[]}} Coverage */
/** @typedef {Coverage & {columns: string[], rows: Record<string, unknown>[], warnings?: string[]}} QueryResult */
/** @typedef {{name: string, run: number, time: string, times: number}} ChangedHost */
/** @typedef {{resource: string, cause: string, commit?: string, subject?: string, message: string, first: string, last: string, hosts: ChangedHost[]}} ChangeGroup */
/** @typedef {Coverage & {since: string, changes: ChangeGroup[], truncated?: string[]}} Changes */

/**
 * What a view is given. All that it starts ends with signal.
 * @typedef {object} Page
 * @property {string[]} path
 * @property {URLSearchParams} params
 * @property {AbortSignal} signal
 * @property {(listener: (hosts: Host[], survey: Survey) => void) => void} onFleet calls listener now, if the fleet is known, and after each poll
 * @property {(title: string) => void} setTitle
 */

export {};
