// The queue: a timeline, and a table of the jobs that run, wait or have ended.

import { describeAmounts } from "../amounts.js";
import { getRecords, listJobs } from "../bus.js";
import { h } from "../dom.js";
import { legend, paletteOf, swatch } from "../drawings/colours.js";
import { timeline } from "../drawings/timeline.js";
import { badgeOf, keyOf, linkTo, nameOf, remarkOn, timeOf } from "../jobs.js";
import { pauseAfter } from "../pace.js";
import { isMine, may, me } from "../rights.js";
import { blank, card, choose, loading, menu, pager, table, toggles } from "../widgets.js";
import { figure, hour, moment, now } from "../words.js";

const rowsInPage = 50;
const mostPlanned = 100;
const typingPause = 300;
/** @type {[string, string][]} */
const spans = [["2", "Next 2 hours"], ["12", "Next 12 hours"], ["48", "Next 2 days"],
               ["336", "Next 2 weeks"]];

/**
 * As the daemon searches the waiting jobs.
 * @param {Job} job
 * @param {Options} options
 */
function isWanted(job, { search = "", mine }) {
    /** @param {string} [text] */
    const hasIt = (text = "") => text.toLowerCase().includes(search.toLowerCase());
    return (!mine || isMine(job)) &&
        ([job.id, job.array_job_id].includes(search) || hasIt(job.user) || hasIt(job.name));
}

/**
 * @param {Options} options
 * @param {Job[]} running
 */
async function currentPage(options, running) {
    const { search, mine, after, show } = options;
    const waiting = await listJobs(
        { running: false, limit: rowsInPage + 1, search, after, uid: mine ? me.uid : null });
    const first = after ? [] : running.filter(
        job => isWanted(job, options) && (show !== "waiting" || job.state === "pending"));
    return { rows: [...first, ...waiting.slice(0, rowsInPage)],
             next: waiting.length > rowsInPage ? waiting[rowsInPage - 1].id : "", calls: 1 };
}

/**
 * @param {Options} options
 * @param {AbortSignal} signal
 */
async function endedPage({ search, mine, after }, signal) {
    const { records, ...rest } = await getRecords(
        { newest_first: true, jobs_only: true, search, cursor: after,
          users: mine ? [String(me.uid)] : null }, rowsInPage, signal);
    return { rows: records, ...rest };
}

/**
 * @param {Options} options
 * @param {(search: string) => void} onTyping
 */
function toolbar(options, onTyping) {
    /** @param {Options} changes */
    const filter = changes => choose({ ...options, after: "", ...changes });
    const input = (/** @type {Event} */ event) => /** @type {HTMLInputElement} */ (event.target);
    return h("div", { class: "toolbar" },
        toggles("Which jobs", options.show ?? "",
                [["", "Current"], ["waiting", "Waiting"], ["ended", "Ended"]],
                show => filter({ show })),
        h("input", { type: "search", "aria-label": "Search", value: options.search ?? "",
                     placeholder: "Search by name, user or id",
                     oninput: event => onTyping(input(event).value) }),
        h("label", { class: "check" },
          h("input", { type: "checkbox", checked: Boolean(options.mine),
                       onchange: event => filter({ mine: input(event).checked ? "yes" : "" }) }),
          "Only mine"));
}

/**
 * @param {Job[]} rows
 * @param {Options} options
 * @param {import("../drawings/colours.js").Palette} palette
 */
function jobTable(rows, { show, search, mine, after }, palette) {
    if (rows.length === 0)
        return search || mine || after
            ? blank("No job matches",
                    search && !may("read-all") && "Only your own jobs are found by name.")
            : blank(show === "ended" ? "No job has ended yet"
                : show === "waiting" ? "No job is waiting" : "The queue is empty");
    return table([
        ["Job", linkTo],
        ["User", job => swatch(palette(job.user), job.user)],
        ["Name", nameOf, "name"],
        ["State", badgeOf],
        ["Resources", describeAmounts],
        ["Time", timeOf],
        show === "ended" && ["Ended", job => moment(job.end_usec)],
        ["Details", remarkOn, "remark"],
    ], rows, keyOf);
}

/**
 * @param {Options} options
 * @returns {View}
 */
export function queueView(options) {
    const hours = Number(spans.find(([value]) => value === options.hours)?.[0] ?? 12);
    const showsEnded = options.show === "ended";
    /** @type {Maybe<{running: Job[], planned: Job[], rows: Job[], next: string}>} */
    let known;
    const closing = new AbortController();
    let typing = 0;
    /** @param {string} search */
    const onTyping = search => {
        clearTimeout(typing);
        typing = setTimeout(() => choose({ ...options, after: "", search: search.trim() }),
                            typingPause);
    };

    /**
     * @param {NodeReport} node
     * @param {Job[]} jobs
     * @param {import("../drawings/colours.js").Palette} palette
     */
    const drawTimeline = (node, jobs, palette) => {
        const planned = jobs.filter(job => job.state === "pending").length;
        return [timeline(node, jobs, hours, palette), legend(
            palette, jobs.map(job => job.user).sort(), h("span", { class: "faint" },
                jobs.length === 0 ? "Nothing runs, and nothing is expected to start in this time."
                : "Solid jobs run, at most until their limits. Outlined ones are planned" +
                  (planned >= mostPlanned ? `; only ${mostPlanned} of those are drawn.` : ".")))];
    };

    return {
        async load(node) {
            const [running, planned] = await Promise.all([
                listJobs({ waiting: false }),
                listJobs({ running: false, limit: mostPlanned,
                           starts_by_usec: now() + hours * hour }),
            ]);
            const page = showsEnded ? await endedPage(options, closing.signal)
                : await currentPage(options, running);
            known = { running, planned, ...page };
            const passes = options.search && !showsEnded ? 2 : 1;
            return pauseAfter({ running: running.length, searched: passes * node.pending_jobs,
                                historyCalls: page.calls });
        },
        draw(node) {
            const drawn = [...known?.running ?? [], ...known?.planned ?? []]
                .filter(job => job.array || job.state === "pending" ? job.estimated_start_usec
                    : job.start_usec);
            const palette = paletteOf([...drawn.map(job => job.user).sort(),
                                       ...known?.rows.map(job => job.user) ?? []]);
            const remark = showsEnded && !may("read-all") ? "Only your own, the latest first"
                : `${figure(node.holders.length)} running, ${figure(node.pending_jobs)} waiting`;
            return [
                card("Timeline",
                     menu("Time ahead", String(hours), spans,
                          value => choose({ ...options, hours: value })),
                     known ? drawTimeline(node, drawn, palette) : loading()),
                card("Jobs", remark, toolbar(options, onTyping),
                     known ? [jobTable(known.rows, options, palette), pager(options, known.next)]
                         : loading()),
            ];
        },
        close() {
            clearTimeout(typing);
            closing.abort();
        },
    };
}
