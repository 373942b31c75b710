// A job's use over time, against what it asked for.

import { amountsOf, cpuTimeOf, sum } from "../amounts.js";
import { h } from "../dom.js";
import { plot } from "../drawings/plot.js";
import { hasEnded, labelOf } from "../jobs.js";
import { latestOf, readingsOf } from "../readings.js";
import { card } from "../widgets.js";
import { count, duration, energy, figure, second, size } from "../words.js";

/**
 * @param {Job} job
 * @returns {Reading[]}
 */
function samplesOf({ samples }) {
    const milli = (/** @type {Maybe<number>} */ value) => value == null ? null : value / 1000;
    return (samples?.millicpus ?? []).map((millicpus, place) => ({
        usec: (place + 1) * (samples?.interval_usec ?? 0),
        cpus: milli(millicpus),
        memory: samples?.memory_bytes?.[place],
        gpu: samples?.gpu_percent?.[place],
        gpuMemory: samples?.gpu_memory_bytes?.[place],
        watts: milli(samples?.milliwatts?.[place]),
    }));
}

/** @param {Job[]} steps */
export function busiestFirst(steps) {
    return [...steps].sort((a, b) => (cpuTimeOf(b) ?? 0) - (cpuTimeOf(a) ?? 0));
}

/**
 * What the page has seen of a running job, after what the step had measured before.
 * @param {Job} job
 * @param {Job} step
 */
function runSoFar(job, step) {
    const late = (step.start_usec ?? 0) - (job.start_usec ?? 0);
    const samples = samplesOf(step).map(each => ({ ...each, usec: each.usec + late }));
    // The first reading is a mean of the whole run.
    const seen = readingsOf(job).slice(samples.length > 0 ? 1 : 0);
    return [...samples.filter(each => each.usec < (seen[0]?.usec ?? Infinity)), ...seen];
}

/**
 * Only steps have samples, so a job is shown by its busiest.
 * @param {Job} job
 * @param {Job[]} parts
 * @param {NodeReport} node
 */
export function plotsCard(job, parts, node) {
    const ended = hasEnded(job);
    const sampled = busiestFirst(
        [job, ...parts].filter(each => each.samples && each.restarts === job.restarts));
    const readings = ended ? samplesOf(sampled[0] ?? job) : runSoFar(job, sampled[0] ?? job);
    const from = sampled.length > 0 || readings.length === 0
        ? 0 : Math.max(readings[0].usec - 3 * second, 0);
    const asked = amountsOf(job);
    const cpuTime = cpuTimeOf(job);
    const cards = sum(node.gpus.filter(gpu => job.gpus?.includes(gpu.name))
        .map(gpu => gpu.memory_bytes));
    const gpuMemory = job.gpu_memory_limit_bytes ?? job.gpu_memory_total_bytes ?? cards;

    /**
     * @param {string} title
     * @param {keyof Reading} key
     * @param {(value: number) => string} describeValue
     * @param {string | false} overall What its record says of the whole run.
     * @param {{limit?: Maybe<number>, limitLabel?: string, base?: number}} more
     */
    const one = (title, key, describeValue, overall, more = {}) => {
        const latest = ended ? null : latestOf(job)[key];
        return readings.some(each => each[key] != null) && plot({
            title, from, describeValue, describeTime: duration, ...more,
            summary: [latest != null && `${describeValue(latest)} now`, overall]
                .filter(Boolean).join(", "),
            points: readings.map(each => [each.usec, each[key]]),
        });
    };
    const plots = [
        one("CPUs", "cpus", figure,
            cpuTime != null && `${figure(cpuTime / (job.elapsed_usec ?? 0))} on average`,
            { limit: asked.cpus, limitLabel: `asked for ${count(asked.cpus, "CPU")}` }),
        one("Memory", "memory", size,
            job.memory_anon_peak_bytes != null && `${size(job.memory_anon_peak_bytes)} at its peak`,
            { limit: asked.memory, limitLabel: `asked for ${size(asked.memory)}`, base: 1024 }),
        one("GPU", "gpu", value => `${Math.round(value)}%`,
            job.gpu_busy_percent != null && `${Math.round(job.gpu_busy_percent)}% on average`,
            { limit: 100, limitLabel: "fully busy" }),
        one("GPU memory", "gpuMemory", size,
            job.gpu_memory_peak_bytes != null && `${size(job.gpu_memory_peak_bytes)} at its peak`,
            { limit: gpuMemory, limitLabel: `asked for ${size(gpuMemory)}`, base: 1024 }),
        one("Power", "watts", watts => figure(watts, "W"),
            job.energy_joules != null && `${energy(job.energy_joules)} in all`),
    ].filter(Boolean);
    const remark = sampled.length > 1
        ? `${ended ? "In" : "Until this page was opened, in"} its busiest step, ` +
            labelOf(sampled[0])
        : !ended && sampled.length === 0 && "Since this page was opened";
    return card("Use", remark,
                plots.length > 0 ? h("div", { class: "plots" }, plots)
                    : h("p", { class: "faint" },
                        ended ? "It has no samples. A very short run leaves none." : "Measuring…"));
}
