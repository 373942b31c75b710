// One job or step: why it waits or how it ended, its use, its output, and its steps or elements.

import { jobButtons } from "../actions.js";
import { amountsOf, cpuTimeOf, describeAmounts } from "../amounts.js";
import { getEnergy, getJob, getRecords, listJobs } from "../bus.js";
import { corral } from "../command.js";
import { h } from "../dom.js";
import {
    badgeOf, failures, hasEnded, isReadable, keyOf, labelOf, linkTo, nameOf, progressOf, remarkOn,
    timeOf,
} from "../jobs.js";
import { Log } from "../log.js";
import { pauseAfter } from "../pace.js";
import { noteReadings } from "../readings.js";
import { me } from "../rights.js";
import {
    address, blank, card, choose, loading, notice, pager, table, toggles,
} from "../widgets.js";
import { duration, energy, messageOf, moment, percent, second, sentence, size } from "../words.js";
import { busiestFirst, plotsCard } from "./job_plots.js";

const partsInPage = 25;
const longIdleness = 300 * second;
/** @type {Record<string, string>} */
const refusals = {
    "org.corral.Error.AccessDenied": "You may not see this job",
    "org.corral.Error.NotFound": "There is no such job",
    "org.corral.Error.InvalidArgument": "That is not a job's id",
};

/**
 * Of another user's job, a listing has what anyone may know, until it ends.
 * @param {string} id
 */
async function find(id) {
    try {
        return await getJob(id);
    } catch (error) {
        const isDenied = /** @type {CockpitError} */ (error).name?.endsWith(".AccessDenied");
        const listed = isDenied ? await listJobs({ job_id: id, steps: id.includes(".") }) : [];
        const job = listed.find(each => each.id === id || labelOf(each) === id);
        if (!job)
            throw error;
        return job;
    }
}

/** @param {Job} job */
function verdict(job) {
    const reason = sentence(job.reason ?? "");
    const start = job.estimated_start_usec;
    if (job.state === "pending")
        return notice(job.held ? "warning" : "info", reason || "Waiting",
                      start ? `It is expected to start about ${moment(start)}.` : "");
    const exit = job.signal ? `It ended with signal ${job.signal}.`
        : job.exit_code ? `Its exit code was ${job.exit_code}.` : "";
    if (failures.includes(job.state))
        return notice("danger", reason || "It failed", !/code|signal/.test(reason) && exit);
    const idle = job.gpu_idle_usec ?? 0;
    return [reason && notice("info", reason),
            idle > longIdleness && notice("warning", "Its GPUs are idle",
                                          `It has not used them for ${duration(idle)}.`)];
}

/** @param {Job} job */
function facts(job) {
    const cpuTime = cpuTimeOf(job);
    const held = amountsOf(job).cpus * (job.elapsed_usec ?? 0);
    const command = (job.command ?? [])
        .map(word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`)
        .join(" ");
    const [whole, step] = job.id.split(".");
    /** @type {[string, Content, string?][]} */
    const all = [
        ["User", job.user],
        ["Array", job.array_job_id &&
            h("a", { href: address(["job", job.array_job_id]) }, job.array_job_id)],
        ["Part of", step && h("a", { href: address(["job", whole]) }, `job ${whole}`)],
        ["Indices", job.array?.indices],
        ["Progress", progressOf(job)],
        [job.state === "pending" ? "Asks for" : "Resources", describeAmounts(job)],
        ["Time", timeOf(job)],
        ["Submitted", moment(job.submit_usec)],
        ["Started", Boolean(job.start_usec) && moment(job.start_usec)],
        ["Ended", Boolean(job.end_usec) && moment(job.end_usec)],
        ["CPU time", cpuTime != null &&
            duration(cpuTime) + (held ? `, ${percent(cpuTime / held)} of what it held` : "")],
        ["Memory peak", job.memory_anon_peak_bytes != null && size(job.memory_anon_peak_bytes)],
        ["GPUs", [...new Set(job.gpus)].join(", ")],
        ["Energy", job.energy_joules != null && energy(job.energy_joules)],
        ["Earlier runs", Boolean(job.restarts) && String(job.restarts)],
        ["Account", job.account],
        ["Partition", job.partition],
        ["Reservation", job.reservation],
        ["Comment", job.comment, "long"],
        ["Folder", job.cwd && h("code", {}, job.cwd), "long"],
        ["Command", command && h("code", {}, command), command.length > 60 ? "wide" : "long"],
    ];
    return h("dl", { class: "facts" }, all.map(([label, value, look]) => value &&
        h("div", { class: look, "data-key": label }, h("dt", {}, label), h("dd", {}, value))));
}

/**
 * @param {Job} job
 * @param {Job[]} parts
 * @param {string} next
 * @param {Options} options
 */
function partsCard(job, parts, next, options) {
    const title = job.array ? "Elements" : job.tally ? "Steps and commands" : "Steps";
    const filter = Boolean(job.array || job.tally) && toggles(
        "Which of them", options.only ?? "", [["", "All"], ["failed", "Failed"]],
        only => choose({ only }));
    /** @param {Job} part */
    const what = part => /_\d+$/.test(part.id) ? part.command?.slice(-1)[0] : nameOf(part);
    return (parts.length > 0 || filter) && card(
        title, filter,
        parts.length === 0 ? blank(options.only ? "None has failed" : "None has started") : table([
            ["Id", linkTo],
            ["Name", what, "name"],
            ["State", badgeOf],
            ["Time", timeOf, "figure"],
            ["CPU time", part => duration(cpuTimeOf(part)), "figure"],
            ["Memory", part => size(part.memory_anon_peak_bytes ?? part.memory_anon_bytes),
             "figure"],
            ["Details", remarkOn, "remark"],
        ], parts, keyOf),
        pager(options, next));
}

/**
 * @param {string} id
 * @param {Options} options
 * @returns {View}
 */
export function jobView(id, options) {
    /** @type {Maybe<{job: Job, alive: Job[], sampled: Job[]}>} */
    let known;
    /** @type {Maybe<CockpitError>} */
    let refusal;
    /** What only changes when the job or a part of it ends; `when` tells whether it is still so. */
    const past = { when: "", records: /** @type {Job[]} */ ([]), next: "",
                   report: /** @type {Maybe<Job>} */ (null) };
    /** @type {Maybe<Log>} */
    let log;
    let logOf = "";
    const closing = new AbortController();

    /** @param {Job} job */
    const hasParts = job => !job.id.includes(".") && job.array_job_id !== job.id;

    /**
     * @param {Job} job
     * @param {Job[]} alive
     */
    async function loadPast(job, alive) {
        const when = JSON.stringify([job.state, job.restarts, job.tally, alive.map(keyOf)]);
        if (when === past.when || !isReadable(job))
            return 1;
        // The report reads every part, of which an array or a sweep may have a million.
        const hasReport = hasEnded(job) && job.start_usec && !job.array && !job.tally;
        const [page, report] = await Promise.all([
            hasParts(job) ? getRecords({ ids: [job.id], jobs_only: Boolean(job.array),
                                         states: options.only ? failures : null,
                                         cursor: options.after ?? `i${job.id}` },
                                       partsInPage, closing.signal)
                : { records: [], next: "", calls: 1 },
            hasReport ? corral(["report", "--json", job.id],
                               { asRoot: me.isAdministrator, signal: closing.signal })
                .then(JSON.parse) : null,
        ]);
        Object.assign(past, { when, ...page, report });
        return page.calls;
    }

    /**
     * @param {Job} job
     * @param {Job[]} parts
     */
    function followLog(job, parts) {
        const source = [job, ...parts.filter(part => part.id === `${job.id}.0`).reverse()]
            .find(each => each.output_files?.length) ?? job;
        const wanted = job.start_usec && !job.array
            ? JSON.stringify([job.restarts, source.output_files]) : "";
        if (wanted === logOf || closing.signal.aborted)
            return;
        log?.close();
        logOf = wanted;
        log = wanted ? new Log(source) : null;
    }

    return {
        async load(node) {
            try {
                const job = await find(id);
                const runs = !hasEnded(job);
                const [listed, power] = await Promise.all([
                    runs && hasParts(job) ? listJobs({ job_id: job.id, steps: !job.array }) : [],
                    runs && job.start_usec ? getEnergy() : null]);
                const alive = listed.filter(each => each.id !== job.id);
                noteReadings(runs && !job.array ? [job] : [], node, power);
                const historyCalls = await loadPast(job, alive);
                followLog(job, [...past.records, ...alive]);
                // A listing has no samples.
                const steps = isReadable(job) && !job.array
                    ? busiestFirst(alive.filter(each => each.start_usec)) : [];
                const sampled = await Promise.all(steps.slice(0, 1).map(each => getJob(each.id)));
                known = { job, alive, sampled };
                refusal = null;
                return pauseAfter({ running: alive.length, historyCalls });
            } catch (error) {
                refusal = /** @type {CockpitError} */ (error);
                if (!refusals[refusal.name ?? ""])
                    throw error;
                return pauseAfter({});
            }
        },
        draw(node) {
            if (refusal && refusals[refusal.name ?? ""])
                return h("div", { class: "card" }, blank(
                    refusals[refusal.name ?? ""], messageOf(refusal),
                    h("a", { href: address(["queue"]) }, "Back to the queue")));
            if (!known)
                return loading();
            const { job } = known;
            const alive = options.only || options.after ? [] : known.alive;
            const advice = past.report?.suggested_flags;
            return [
                h("header", { class: "title" },
                  h("h2", {}, `${job.id.includes(".") ? "Step" : job.array ? "Array" : "Job"} `,
                    labelOf(job), " ", job.name && h("bdi", {}, job.name)),
                  badgeOf(job), h("div", { class: "buttons" }, jobButtons(job))),
                verdict(job),
                advice && notice("info", "Next time, ask for", h("code", {}, advice)),
                card("Details", !isReadable(job) && "Its name, command and output are private",
                     facts(job)),
                Boolean(job.start_usec) && !job.array &&
                    plotsCard(job, [...known.sampled, ...past.records], node),
                log && card("Output", h("code", {}, log.files.join(", ")), log.draw()),
                partsCard(job, [...alive, ...past.records], past.next, options),
            ];
        },
        close() {
            closing.abort();
            log?.close();
        },
    };
}
