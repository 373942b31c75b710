// Remembers what running jobs and the node have used while the page was open.

import { cpuTimeOf, sum } from "./amounts.js";
import { now, second } from "./words.js";

const mostKept = 400;

/** @type {Map<string, {start: Maybe<number>, cpuTime: number, readings: Reading[]}>} */
const jobs = new Map();
/** @type {{usec: number, watts: number}[]} */
export const nodePower = [];
/** @type {Map<number, {busy: number, all: number}>} */
const ticks = new Map();

/**
 * @param {NodeReport} node
 * @param {Maybe<EnergyReport>} energy
 * @param {string} name
 */
export function meterOfGpu(node, energy, name) {
    const gpu = node.gpus.find(each => each.name === name && !each.is_part);
    return gpu && energy?.meters.find(each => each.pci_address === gpu.pci_address.toLowerCase());
}

/**
 * @param {Job} job
 * @param {NodeReport} node
 * @param {Maybe<EnergyReport>} energy
 */
function gpuUseOf(job, node, energy) {
    // A card's meter says nothing of one job's share of it.
    const meters = job.gpu_memory_limit_bytes ? []
        : (job.gpus ?? []).map(name => meterOfGpu(node, energy, name));
    const known = meters.length > 0 && meters.every(each => each?.gpu_busy_percent != null);
    return {
        gpu: job.gpu_percent ??
            (known ? sum(meters.map(each => each?.gpu_busy_percent)) / meters.length : null),
        gpuMemory: job.gpu_memory_bytes ??
            (known ? sum(meters.map(each => each?.gpu_memory_bytes)) : null),
    };
}

/**
 * @param {Job[]} running
 * @param {NodeReport} node
 * @param {Maybe<EnergyReport>} energy
 */
export function noteReadings(running, node, energy) {
    const held = new Set(node.holders.map(each => each.id));
    for (const id of jobs.keys())
        if (!held.has(id.split(".")[0]))
            jobs.delete(id);
    for (const job of running.filter(each => each.start_usec)) {
        const known = jobs.get(job.id);
        const before = known && known.start === job.start_usec
            ? known : { cpuTime: 0, readings: [] };
        const usec = sum([job.elapsed_usec, job.suspended_usec]);
        const since = usec - (before.readings[before.readings.length - 1]?.usec ?? 0);
        if (since < second / 2)
            continue;
        const cpuTime = cpuTimeOf(job);
        const reading = {
            usec,
            cpus: cpuTime == null ? null : Math.max(cpuTime - before.cpuTime, 0) / since,
            memory: job.memory_anon_bytes,
            watts: energy?.accounts.find(each => each.id === job.id)?.power_watts,
            ...gpuUseOf(job, node, energy),
        };
        jobs.set(job.id, { start: job.start_usec, cpuTime: cpuTime ?? 0,
                           readings: [...before.readings.slice(1 - mostKept), reading] });
    }
    if (energy?.power_watts != null)
        nodePower.push({ usec: now(), watts: energy.power_watts });
    nodePower.splice(0, nodePower.length - mostKept);
}

/**
 * The first has the mean use of CPUs since the job began.
 * @param {Job} job
 */
export function readingsOf(job) {
    return jobs.get(job.id)?.readings ?? [];
}

/**
 * @param {Job} job
 * @returns {Partial<Reading>}
 */
export function latestOf(job) {
    return readingsOf(job).slice(-1)[0] ?? {};
}

/** How busy each CPU has been since the last call, from 0 to 1. */
export async function readCpuLoads() {
    const file = cockpit.file("/proc/stat");
    const text = await file.read();
    file.close();
    /** @type {Map<number, number>} */
    const loads = new Map();
    for (const [, name, figures] of (text ?? "").matchAll(/^cpu(\d+) (.*)/gm)) {
        const [user, nice, system, idle, waiting, irq, softirq] = figures.split(" ").map(Number);
        const busy = user + nice + system + irq + softirq;
        const all = busy + idle + waiting;
        const before = ticks.get(Number(name));
        if (before && all > before.all)
            loads.set(Number(name), (busy - before.busy) / (all - before.all));
        ticks.set(Number(name), { busy, all });
    }
    return loads;
}
