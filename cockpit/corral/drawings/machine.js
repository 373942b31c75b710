// The CPUs, the memory and a GPU, drawn by who holds them. The solid part of a colour is in use.

import { amountsOf, cpusIn, sum } from "../amounts.js";
import { h, svg } from "../dom.js";
import { idOf, labelOf } from "../jobs.js";
import { latestOf } from "../readings.js";
import { address } from "../widgets.js";
import { percent, size } from "../words.js";
import { at } from "./scale.js";

/** @typedef {Holder & {job: Job, colour: string}} Holding */

/** @param {Job} job */
function titleOf(job) {
    return `job ${labelOf(job)} of ${job.user}${job.name ? ` (${job.name})` : ""}`;
}

/**
 * The table of running jobs has the same links, for the keyboard.
 * @param {Maybe<Job>} job
 */
function linkTraits(job) {
    return job ? { href: address(["job", idOf(job)]), tabindex: -1 } : {};
}

/**
 * @param {NodeReport} node
 * @param {Holding[]} holdings
 * @param {Map<number, number>} loads Of the CPUs themselves, for those that no job holds.
 */
export function cpuMap(node, holdings, loads) {
    const holders = new Map(holdings.flatMap(each => cpusIn(each.cpus).map(cpu => [cpu, each])));
    const reserved = new Set(cpusIn(node.reserved_cpus));
    /** @param {number} cpu */
    const cell = cpu => {
        const holder = holders.get(cpu);
        const busy = holder
            ? (latestOf(holder.job).cpus ?? 0) / Math.max(amountsOf(holder.job).cpus, 1)
            : loads.get(cpu) ?? 0;
        const whose = holder ? titleOf(holder.job) : reserved.has(cpu) ? "not for jobs" : "free";
        return h("a", { class: `cpu ${holder?.colour ?? "free"}`, ...linkTraits(holder?.job),
                        title: `CPU ${cpu}: ${whose}, ${percent(Math.min(busy, 1))} busy` },
                 svg("svg", {}, svg("rect", { class: "held", width: "100%", height: "100%" }),
                     svg("rect", { class: "used", width: "100%", y: at(1 - busy),
                                   height: at(busy) })));
    };
    const { packages } = node.topology;
    const inSocket = cpusIn(packages[0]).length;
    const look = inSocket <= 16 ? "cpus few" : inSocket > 128 ? "cpus many" : "cpus";
    return h("div", { class: "sockets", role: "img", "aria-label": `${holders.size} CPUs held` },
             packages.map((list, number) => h(
                 "div", {}, packages.length > 1 && h("h3", {}, `Socket ${number}`),
                 h("div", { class: look }, cpusIn(list).map(cell)))));
}

/**
 * @typedef {object} Part
 * @property {number} held
 * @property {number} used
 * @property {string} colour
 * @property {string} [title]
 * @property {Job} [job]
 */

/**
 * @param {Part[]} parts
 * @param {number} whole
 * @param {string} label
 * @param {string} look
 */
export function bar(parts, whole, label, look = "") {
    const scale = Math.max(whole, sum(parts.map(part => Math.max(part.held, part.used))));
    let left = 0;
    const traits = { class: `bar ${look}`, role: "img", "aria-label": label };
    return svg("svg", traits, parts.map(part => {
        const x = at(left / scale);
        const width = Math.max(part.held, part.used);
        left += width;
        return svg("a", { class: part.colour, ...linkTraits(part.job) },
                   svg("title", {}, part.title ?? label),
                   svg("rect", { class: "held", x, width: at(width / scale), height: "100%" }),
                   svg("rect", { class: "used", x, width: at(part.used / scale), height: "100%" }),
                   parts.length > 1 && svg("line", { class: "gap", x1: x, x2: x, y2: "100%" }));
    }));
}

/**
 * @param {Holding[]} holdings
 * @param {number} whole
 */
export function memoryBar(holdings, whole) {
    const parts = holdings.map(({ job, colour, memory_bytes: held }) => ({
        held: held ?? 0, used: job.memory_anon_bytes ?? 0, colour, job,
        title: `${titleOf(job)} holds ${size(held)} and uses ${size(job.memory_anon_bytes)}`,
    })).filter(part => part.held + part.used > 0);
    return bar(parts, whole, `${size(sum(parts.map(part => part.held)))} are held`, "thick");
}

/**
 * @param {Gpu} gpu
 * @param {Holding[]} holdings Those of this GPU.
 * @param {Maybe<Meter>} meter
 */
export function gpuBars(gpu, holdings, meter) {
    const colour = holdings.length === 1 ? holdings[0].colour : "colour-other";
    const uses = holdings.map(({ job }) => job.gpu_use?.find(use => use.gpu === gpu.name));
    /** @param {Maybe<number>[]} figures */
    const ofJobs = figures => figures.some(each => each != null) ? sum(figures) : null;
    const busy = meter?.gpu_busy_percent ?? ofJobs(uses.map(use => use?.percent));
    const used = meter?.gpu_memory_bytes ?? ofJobs(uses.map(use => use?.memory_bytes));
    const whole = gpu.memory_bytes ?? used ?? 1;
    const memory = holdings.some(each => each.gpu_memory_bytes)
        ? holdings.map((each, place) => ({
            ...each,
            held: (each.gpu_memory_bytes ?? 0) * each.gpus.filter(name => name === gpu.name).length,
            used: uses[place]?.memory_bytes ?? 0,
            title: titleOf(each.job) }))
        : [{ held: holdings.length ? whole : 0, used: used ?? 0, colour }];
    const work = holdings.length > 1 && uses.every(use => use?.percent != null)
        ? holdings.map((each, place) => ({ ...each, held: 0, used: uses[place]?.percent ?? 0,
                                           title: titleOf(each.job) }))
        : [{ held: holdings.length ? 100 : 0, used: busy ?? 0, colour }];
    const busyText = percent(busy == null ? null : busy / 100);
    const memoryText = `${used == null ? "" : `${size(used)} of `}${size(gpu.memory_bytes)}`;
    return h("div", { class: "gauges" },
             h("span", {}, "Busy"), h("span", {}, busyText), bar(work, 100, busyText),
             h("span", {}, "Memory"), h("span", {}, memoryText), bar(memory, whole, memoryText));
}
