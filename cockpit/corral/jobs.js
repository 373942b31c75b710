// How a job is named and described, wherever it is shown.

import { h } from "./dom.js";
import { isMine, may } from "./rights.js";
import { address } from "./widgets.js";
import { duration, figure, moment, sentence } from "./words.js";

export const failures = ["failed", "timeout", "out-of-memory", "lost"];

/** @param {Job} job */
export function hasEnded(job) {
    return !["pending", "starting", "running", "suspended", "completing"].includes(job.state);
}

/**
 * An element of an array is known as 42_7, and its steps as 42_7.0.
 * @param {Job} job
 */
export function labelOf(job) {
    return job.array_job_id
        ? job.id.replace(/^\d+/, `${job.array_job_id}_${job.array_index ?? 0}`)
        : job.id.replace(/\.0_/, "_");
}

/**
 * As commands take it. An element that waits has no id but its label.
 * @param {Job} job
 */
export function idOf(job) {
    return job.array_job_id === job.id ? labelOf(job) : job.id;
}

/** @param {Job} job */
export function keyOf(job) {
    return `${job.id} ${job.restarts ?? 0}`;
}

/** @param {Job} job */
export function linkTo(job) {
    return h("a", { href: address(["job", idOf(job)]) }, labelOf(job));
}

/** @param {Job} job */
export function isReadable(job) {
    return isMine(job) || may("read-all");
}

/** @param {Job} job */
export function nameOf(job) {
    return isReadable(job) ? h("bdi", { title: job.name }, job.name)
        : h("span", { class: "faint" }, "private");
}

/** @param {Job} job */
export function badgeOf(job) {
    const word = job.state !== "pending" ? job.state : job.held ? "held" : "waiting";
    const tone = failures.includes(word) ? "danger"
        : { running: "info", completed: "success", held: "warning", suspended: "warning" }[word];
    return h("span", { class: `badge ${tone ?? ""}` }, sentence(word.replace(/-/g, " ")));
}

/**
 * Of an array or a sweep.
 * @param {Job} job
 */
export function progressOf({ tally }) {
    if (!tally)
        return "";
    const total = tally.total ? ` of ${figure(tally.total)}` : "";
    return [`${figure(tally.completed ?? 0)}${total} done`,
            tally.failed && `${figure(tally.failed)} failed`,
            tally.running && `${figure(tally.running)} running`].filter(Boolean).join(", ");
}

/** @param {Job} job */
export function timeOf(job) {
    const limit = job.time_limit_usec && duration(job.time_limit_usec);
    if (job.state === "pending")
        return limit ? `up to ${limit}` : "no limit";
    const showsLimit = limit && !job.array && !hasEnded(job);
    return duration(job.elapsed_usec) + (showsLimit ? ` of ${limit}` : "");
}

/**
 * What there is to say beyond its state.
 * @param {Job} job
 */
export function remarkOn(job) {
    return sentence([job.first && "put first",
                     job.estimated_start_usec && `starts about ${moment(job.estimated_start_usec)}`,
                     progressOf(job), job.reason].filter(Boolean).join("; "));
}
