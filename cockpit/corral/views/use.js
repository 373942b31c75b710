// Use: what users or accounts had of the machine in a period, with waits, waste and energy.

import { capacityOf, sum } from "../amounts.js";
import { corral } from "../command.js";
import { downloadCsv } from "../csv.js";
import { h } from "../dom.js";
import { legend, paletteOf, swatch } from "../drawings/colours.js";
import { columns } from "../drawings/columns.js";
import { may, me } from "../rights.js";
import {
    blank, button, card, choose, headline, loading, menu, table, toggles,
} from "../widgets.js";
import { duration, figure, hour, percent } from "../words.js";
import { isoDay, periodOf, presets } from "./period.js";

const mostNamed = 9;
const shortestPause = 60000;
/** Adding up is the daemon's dearest work, so it rests that many times as long as it took. */
const restFactor = 200;

/**
 * @param {string} name
 * @param {Total[]} totals
 * @param {{cpus: number, gpus: number}} offered The hours that the machine had.
 */
function addUp(name, totals, offered) {
    /** @param {(total: Total) => Maybe<number>} pick */
    const measured = pick => totals.some(each => pick(each) != null) ? sum(totals.map(pick)) : null;
    const jobs = sum(totals.map(each => each.started_jobs));
    const cpuHours = sum(totals.map(each => each.allocated_cpu_hours));
    const gpuHours = sum(totals.map(each => each.gpu_hours));
    return {
        name,
        jobs,
        cpu_hours: cpuHours,
        cpu_share: cpuHours / offered.cpus,
        unused_cpu_hours: measured(each => each.unused_cpu_hours),
        gpu_hours: gpuHours,
        gpu_share: gpuHours / offered.gpus,
        unused_gpu_hours: measured(each => each.unused_gpu_hours),
        unused_memory_gib_hours: measured(each => each.unused_memory_gib_hours),
        mean_wait_hours: sum(totals.map(each => each.wait_hours)) / jobs,
        longest_wait_hours: jobs
            ? totals.reduce((most, each) => Math.max(most, each.longest_wait_hours), 0) : NaN,
        energy_kwh: measured(each => each.energy_kwh),
    };
}

/** @typedef {ReturnType<typeof addUp>} Sum */

/**
 * @param {Total[]} totals
 * @param {(total: Total) => string} keyOf
 */
function groupBy(totals, keyOf) {
    /** @type {Map<string, Total[]>} */
    const groups = new Map();
    for (const total of totals)
        groups.get(keyOf(total))?.push(total) ?? groups.set(keyOf(total), [total]);
    return groups;
}

/**
 * @param {Sum} all
 * @param {boolean} hasGpus
 */
function headlines(all, hasGpus) {
    /** @type {(unused: Maybe<number>, held: number) => string} */
    const hours = (unused, held) => figure(held, "hours") +
        (unused == null || !held ? "" : `, ${percent(unused / held)} unused`);
    return h("dl", { class: "headlines" },
        headline("Jobs", figure(all.jobs), "started and ended"),
        headline("CPUs held", percent(all.cpu_share), hours(all.unused_cpu_hours, all.cpu_hours)),
        hasGpus && headline("GPUs held", percent(all.gpu_share),
                            hours(all.unused_gpu_hours, all.gpu_hours)),
        headline("Mean wait", duration(all.mean_wait_hours * hour),
                 `${duration(all.longest_wait_hours * hour)} at the most`),
        headline("Energy", figure(all.energy_kwh, "kWh"),
                 all.energy_kwh == null ? "No meter gave it" : "charged to jobs"));
}

/**
 * @param {string} title
 * @param {Sum[]} sums
 * @param {Sum} all
 * @param {boolean} hasGpus
 * @param {import("../drawings/colours.js").Palette} palette
 */
function sumTable(title, sums, all, hasGpus, palette) {
    return table([
        [title, row => row === all ? row.name : swatch(palette(row.name), row.name), "name"],
        ["Jobs", row => figure(row.jobs), "figure"],
        ["CPU hours", row => figure(row.cpu_hours), "figure"],
        ["Share of CPUs", row => percent(row.cpu_share), "figure"],
        ["Unused CPU hours", row => figure(row.unused_cpu_hours), "figure"],
        hasGpus && ["GPU hours", row => figure(row.gpu_hours), "figure"],
        hasGpus && ["Share of GPUs", row => percent(row.gpu_share), "figure"],
        hasGpus && ["Unused GPU hours", row => figure(row.unused_gpu_hours), "figure"],
        ["Unused GiB hours", row => figure(row.unused_memory_gib_hours), "figure"],
        ["Mean wait", row => duration(row.mean_wait_hours * hour), "figure"],
        ["Longest wait", row => duration(row.longest_wait_hours * hour), "figure"],
        ["kWh", row => figure(row.energy_kwh), "figure"],
    ], sums, row => row.name, all);
}

/**
 * @param {Options} options
 * @returns {View}
 */
export function useView(options) {
    const period = periodOf(options);
    const days = { from: isoDay(period.first), to: isoDay(period.last) };
    const by = options.by === "account" ? "account" : "user";
    const nameOf = (/** @type {Total} */ total) => total[by] || "(none)";
    const closing = new AbortController();
    /** @type {Maybe<Total[]>} */
    let totals;

    /** @param {Content} buttons */
    function toolbar(buttons) {
        /** @type {(label: string, name: "from" | "to") => Content} */
        const dayField = (label, name) => h("input", {
            type: "date", "aria-label": label, "data-key": name, value: days[name],
            onchange(event) {
                const { value } = /** @type {HTMLInputElement} */ (event.target);
                if (value >= "1970")
                    choose({ ...options, ...days, period: "days", [name]: value });
            } });
        return h("div", { class: "toolbar" },
            menu("Period", options.period ?? "30", presets,
                 value => choose({ by: options.by, period: value, ...value === "days" && days })),
            dayField("First day", "from"), dayField("Last day", "to"),
            toggles("Group by", by, [["user", "By user"], ["account", "By account"]],
                    value => choose({ ...options, by: value })),
            h("div", { class: "buttons" }, buttons));
    }

    /**
     * @param {string} title
     * @param {number} capacity
     * @param {(total: Total) => number} hoursOf
     * @param {string[]} named Any others are drawn as one.
     * @param {import("../drawings/colours.js").Palette} palette
     */
    function chart(title, capacity, hoursOf, named, palette) {
        const slices = groupBy(totals ?? [], total => total[period.unit] ?? "");
        return columns(title, period.slices.map(({ key, label, hours }) => {
            const groups = groupBy(slices.get(key) ?? [],
                                   total => named.includes(nameOf(total)) ? nameOf(total) : "");
            return { label, parts: [...named, ""].filter(name => groups.has(name)).map(name => ({
                name: name || "others", colour: palette(name),
                share: sum((groups.get(name) ?? []).map(hoursOf)) / (capacity * hours) || 0 })) };
        }));
    }

    return {
        async load() {
            const began = performance.now();
            const utc = (/** @type {Date} */ day) => day.toISOString().replace(/\.\d+Z$/, "Z");
            const json = await corral(
                ["acct", "--json", `--group-by=${by},${period.unit}`,
                 `--since=${utc(period.first)}`, `--until=${utc(period.end)}`,
                 ...by === "user" ? ["--allusers"] : []],
                { asRoot: me.isAdministrator, signal: closing.signal });
            totals = JSON.parse(json);
            return Math.max(shortestPause, restFactor * (performance.now() - began));
        },
        draw(node) {
            if (!totals)
                return [toolbar(null), loading()];
            const onlyOwn = by === "account" && !may("read-all");
            if (totals.length === 0)
                return [toolbar(null), h("div", { class: "card" }, blank(
                    onlyOwn ? "No job of yours ran in this period" : "No job ran in this period",
                    "A job is counted once it has ended."))];
            const has = capacityOf(node);
            const hours = sum(period.slices.map(each => each.hours));
            const offered = { cpus: has.cpus * hours, gpus: has.gpus * hours };
            const all = addUp("Total", totals, offered);
            const sums = [...groupBy(totals, nameOf)]
                .map(([name, own]) => addUp(name, own, offered))
                .sort((a, b) => b.cpu_hours - a.cpu_hours);
            const named = sums.slice(0, mostNamed).map(each => each.name);
            const palette = paletteOf(named);
            const hasGpus = has.gpus > 0 || all.gpu_hours > 0;
            const download = () => downloadCsv(
                `${node.node}-use-by-${by}-${days.from}-${days.to}.csv`,
                [[by, ...Object.keys(all).slice(1)], ...sums.map(Object.values)]);
            return [
                toolbar([button("Download CSV", download), button("Print", () => window.print())]),
                h("h2", { class: "printed" }, `Use by ${by}, ${days.from} to ${days.to}`),
                headlines(all, hasGpus),
                card("Share of the machine", `For each ${period.unit}`,
                     h("div", { class: "plots" },
                       chart("CPUs held", has.cpus, each => each.allocated_cpu_hours, named,
                             palette),
                       has.gpus > 0 &&
                           chart("GPUs held", has.gpus, each => each.gpu_hours, named, palette)),
                     legend(palette, named,
                            sums.length > named.length && swatch(palette(""), "others"))),
                card(`By ${by}`, onlyOwn && "Only your own jobs; others' accounts are private",
                     sumTable(by === "user" ? "User" : "Account", sums, all, hasGpus, palette),
                     h("p", { class: "faint" }, "A job is counted once it has ended. Unused " +
                       "hours were held and not used; memory counts as used up to its peak.")),
            ];
        },
        close: () => closing.abort(),
    };
}
