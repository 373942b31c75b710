// Now: who holds the machine and how busy it is, its power, and its faults.

import { unreserveButton } from "../actions.js";
import { amountsOf, capacityOf, cpusIn, describeBooking, sum } from "../amounts.js";
import { getEnergy, listJobs } from "../bus.js";
import { h } from "../dom.js";
import { legend, paletteOf, swatch } from "../drawings/colours.js";
import { cpuMap, gpuBars, memoryBar } from "../drawings/machine.js";
import { plot } from "../drawings/plot.js";
import { badgeOf, keyOf, linkTo, nameOf, timeOf } from "../jobs.js";
import { pauseAfter } from "../pace.js";
import { latestOf, meterOfGpu, nodePower, noteReadings, readCpuLoads } from "../readings.js";
import { may } from "../rights.js";
import { address, blank, card, headline, loading, notice, table } from "../widgets.js";
import { count, duration, figure, moment, percent, second, sentence, size } from "../words.js";

/** @typedef {import("../drawings/machine.js").Holding} Holding */

/**
 * @param {NodeReport} node
 * @param {Maybe<EnergyReport>} energy
 */
function faults(node, energy) {
    return [
        node.faults.map(each => notice("danger", `Trouble with ${each.subject}`,
                                       sentence(each.message))),
        energy?.meters.filter(each => each.health === "failing").map(each => notice(
            "warning", `The meter ${each.name} is failing`, each.last_error)),
        node.gpu_outsiders.length > 0 && notice(
            "warning", "Processes outside jobs use GPUs",
            node.gpu_outsiders.map(each => `PID ${each.pid} on ${each.gpu}`).join(", ")),
    ];
}

/**
 * @param {NodeReport} node
 * @param {Job[]} jobs
 * @param {Maybe<EnergyReport>} energy
 */
function headlines(node, jobs, energy) {
    const has = capacityOf(node);
    const cpus = new Set(node.holders.flatMap(each => cpusIn(each.cpus))).size;
    const gpus = new Set(node.holders.flatMap(each => each.gpus)).size;
    const used = jobs.map(job => job.memory_anon_bytes).filter(each => each != null);
    const memory = sum(node.holders.map(each => each.memory_bytes));
    return h("dl", { class: "headlines" },
        headline("Jobs running", figure(node.holders.length),
                 `${figure(node.pending_jobs)} waiting`),
        headline("CPUs held", `${cpus} of ${has.cpus}`,
                 `${figure(sum(jobs.map(job => latestOf(job).cpus)))} busy in jobs`),
        headline("Memory held", memory ? size(memory) : "None",
                 `of ${size(has.memory)}${used.length ? `; ${size(sum(used))} in use` : ""}`),
        has.gpus > 0 && headline("GPUs held", `${gpus} of ${has.gpus}`, `${has.gpus - gpus} free`),
        headline("Power", figure(energy?.power_watts, "W"),
                 energy?.power_watts == null ? "No meter gives it" : `from ${energy.source}`));
}

/**
 * @param {NodeReport} node
 * @param {Holding[]} holdings
 * @param {Maybe<EnergyReport>} energy
 */
function gpuTiles(node, holdings, energy) {
    return h("div", { class: "tiles" }, [...node.gpus, ...node.withheld_gpus].map(gpu => {
        const own = holdings.filter(each => each.gpus.includes(gpu.name));
        const meter = meterOfGpu(node, energy, gpu.name);
        return h("div", { class: "tile", "data-key": gpu.name },
            h("h3", {}, gpu.name,
              meter?.power_watts != null && h("span", {}, figure(meter.power_watts, "W"))),
            h("p", { class: "faint" }, gpu.model),
            !gpu.withheld && gpuBars(gpu, own, meter),
            h("p", { class: "legend" },
              gpu.withheld ? `Not for jobs, since ${gpu.withheld}` : own.length === 0 && "Free",
              own.map(({ job, colour }) =>
                  h("span", {}, swatch(colour, job.user), ", job ", linkTo(job)))));
    }));
}

/**
 * @param {NodeReport} node
 * @param {Job[]} jobs
 * @param {import("../drawings/colours.js").Palette} palette
 */
function runningJobs(node, jobs, palette) {
    if (jobs.length === 0)
        return blank("No job is running", node.pending_jobs
            ? h("a", { href: address(["queue"]) },
                `See why ${count(node.pending_jobs, "job")} must wait`)
            : "The whole machine is free. Submit a job here, or with \"corral submit\" or sbatch.");
    /** @param {Job} job */
    const memory = job => {
        const [used, held] = [job.memory_anon_bytes, amountsOf(job).memory];
        return !held ? size(used) : used == null ? `${size(held)} held`
            : `${size(used)} of ${size(held)}`;
    };
    /** @param {Job} job */
    const gpus = job => {
        const busy = latestOf(job).gpu;
        const share = job.gpu_memory_limit_bytes;
        const held = share ? "a share" : job.gpus?.length;
        return !held ? "" : busy == null ? `${held} held`
            : `${percent(busy / 100)} ${share ? "on" : "of"} ${held}`;
    };
    return table([
        ["Job", linkTo],
        ["User", job => swatch(palette(job.user), job.user)],
        ["Name", nameOf, "name"],
        ["State", badgeOf],
        ["CPUs busy", job => `${figure(latestOf(job).cpus)} of ${amountsOf(job).cpus}`, "figure"],
        ["Memory", memory, "figure"],
        node.gpus.length > 0 && ["GPUs busy", gpus, "figure"],
        nodePower.length > 0 && ["Power", job => figure(latestOf(job).watts, "W"), "figure"],
        ["Time", timeOf, "figure"],
    ], jobs, keyOf);
}

/** @param {Reservation[]} all */
function reservations(all) {
    return all.length > 0 && card("Reservations", null, table([
        ["Name", each => each.name, "name"],
        ["Books", each => sentence(describeBooking(each))],
        ["From", each => moment(each.start_usec)],
        ["Until", each => moment(each.end_usec)],
        may("reserve") && ["Action", unreserveButton, "figure"],
    ], all, each => each.name));
}

function powerPlot() {
    const latest = nodePower[nodePower.length - 1].usec;
    return plot({
        title: "The whole node", summary: "since this page was opened",
        points: nodePower.map(each => [each.usec, each.watts]),
        from: nodePower[0].usec - 3 * second,
        describeValue: watts => figure(watts, "W"),
        describeTime: usec => usec < latest ? `${duration(latest - usec)} ago` : "now",
    });
}

/** @returns {View} */
export function nowView() {
    /** @type {Maybe<[Job[], Maybe<EnergyReport>, Map<number, number>]>} */
    let known;
    return {
        async load(node) {
            known = await Promise.all([listJobs({ waiting: false }), getEnergy(), readCpuLoads()]);
            noteReadings(known[0], node, known[1]);
            return pauseAfter({ running: known[0].length });
        },
        draw(node) {
            if (!known)
                return loading();
            const [listed, energy, loads] = known;
            const jobs = listed.filter(job => job.state !== "pending");
            const users = jobs.map(job => job.user).sort();
            const palette = paletteOf(users);
            const byId = new Map(jobs.map(job => [job.id, job]));
            const holdings = node.holders.flatMap(holder => {
                const job = byId.get(holder.id);
                return job ? [{ ...holder, job, colour: palette(job.user) }] : [];
            }).sort((a, b) => users.indexOf(a.job.user) - users.indexOf(b.job.user));
            return [
                faults(node, energy),
                headlines(node, jobs, energy),
                h("div", { class: "beside" },
                  card("CPUs and memory", jobs.length > 0 && "Pale is held, solid is in use",
                       cpuMap(node, holdings, loads), h("h3", {}, "Memory"),
                       memoryBar(holdings, capacityOf(node).memory),
                       legend(palette, users, swatch("free", "load outside jobs"))),
                  nodePower.length > 0 && card("Power", null, powerPlot())),
                node.gpus.length + node.withheld_gpus.length > 0 &&
                    card("GPUs", null, gpuTiles(node, holdings, energy)),
                card("Running jobs", null, runningJobs(node, jobs, palette)),
                reservations(node.reservations),
            ];
        },
    };
}
