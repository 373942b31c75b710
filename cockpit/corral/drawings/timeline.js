// What runs, what is booked and what starts when. A job's height is its share of the CPUs or GPUs.

import { amountsOf, capacityOf, describeAmounts, describeBooking } from "../amounts.js";
import { h, svg } from "../dom.js";
import { idOf, labelOf } from "../jobs.js";
import { address } from "../widgets.js";
import { clock, date, hour, moment, now, second } from "../words.js";
import { at } from "./scale.js";

const lineHeight = 16;
const mostBookings = 8;

/** @typedef {{job: Job, from: number, to: number}} Stay */

/** @param {Job} job */
function lookOf(job) {
    return job.state === "pending" ? "planned" : "begun";
}

/** @param {Job} job */
function stayOf(job) {
    const from = job.estimated_start_usec ?? job.start_usec ?? now();
    const length = (job.time_limit_usec || Infinity) + (job.suspended_usec ?? 0);
    return { job, from, to: Math.max(from + length, now()) };
}

/**
 * Gives each job as many lanes as it has CPUs or GPUs, side by side if they are free.
 * @param {Stay[]} stays Those that run, and then the others in the order of their starts.
 * @param {number} lanes
 * @param {(job: Job) => number} lanesOf
 */
function pack(stays, lanes, lanesOf) {
    const freeAt = Array(lanes).fill(-Infinity);
    return stays.flatMap(stay => {
        const wanted = Math.min(lanesOf(stay.job), lanes);
        // An estimate is a little older than the ends that it is compared with.
        const wait = (/** @type {number} */ lane) =>
            Math.max(freeAt[lane] - stay.from - (stay.job.start_usec ? 0 : 90 * second), 0);
        const all = [...freeAt.keys()];
        const first = all.find(lane => lane + wanted <= lanes &&
                                       all.slice(lane, lane + wanted).every(each => !wait(each)));
        const taken = first != null ? all.slice(first, first + wanted)
            : all.sort((a, b) => wait(a) - wait(b) || a - b).slice(0, wanted).sort((a, b) => a - b);
        /** @type {(Stay & {lane: number, lanes: number})[]} */
        const blocks = [];
        for (const lane of taken) {
            freeAt[lane] = Math.max(freeAt[lane], stay.to);
            const last = blocks[blocks.length - 1];
            if (last && last.lane + last.lanes === lane)
                ++last.lanes;
            else
                blocks.push({ ...stay, lane, lanes: 1 });
        }
        return blocks;
    });
}

/**
 * Round hours of the local time.
 * @param {number} from
 * @param {number} to
 */
function ticksBetween(from, to) {
    const minutes = [30, 60, 180, 360, 720, 1440, 2880].find(
        step => (to - from) / (step * 60 * second) <= 8) ?? 10080;
    const tick = new Date(from / 1000);
    tick.setHours(0, 0, 0, 0);
    const ticks = [];
    for (; tick.getTime() * 1000 < to; tick.setMinutes(tick.getMinutes() + minutes))
        ticks.push(tick.getTime() * 1000);
    return ticks.filter(each => each > from);
}

/**
 * @param {NodeReport} node
 * @param {Job[]} jobs Those that run, and those that have an estimated start.
 * @param {number} hours
 * @param {import("./colours.js").Palette} palette
 */
export function timeline(node, jobs, hours, palette) {
    const from = now() - hours * hour / 7;
    const to = now() + hours * hour;
    /** @param {number} time */
    const place = time => Math.min(Math.max((time - from) / (to - from), 0), 1);
    const ticks = ticksBetween(from, to);
    // Those that run longest lie on top, so that what becomes free is in one piece.
    const turnOf = (/** @type {Stay} */ stay) => lookOf(stay.job) === "begun" ? 0 : stay.from;
    const stays = jobs.map(stayOf).sort((a, b) => turnOf(a) - turnOf(b) || b.to - a.to || 0);

    /**
     * @param {{from: number, to: number}} span
     * @param {number} y
     * @param {number} height
     * @param {string} label
     */
    const block = (span, y, height, label) => svg(
        "svg", { x: at(place(span.from)), y, height,
                 width: at(Math.max(place(span.to) - place(span.from), 0.003)) },
        svg("rect", { width: "100%", height: "100%" }),
        height >= lineHeight - 3 && place(span.to) - place(span.from) > 0.035 &&
            svg("text", { x: 5, y: Math.min(height / 2, 11) + 4 }, label));

    /**
     * @param {string} title
     * @param {number} height
     * @param {Content} content
     */
    const band = (title, height, content) => [
        h("span", { "data-key": title }, title),
        svg("svg", { class: "band", height, role: "img", "aria-label": `${title} over time`,
                     "data-key": title },
            ticks.map(place).map(at)
                .map(x => svg("line", { class: "rule", x1: x, x2: x, y2: "100%" })),
            content,
            svg("line", { class: "now", x1: at(place(now())), x2: at(place(now())), y2: "100%" })),
    ];

    /**
     * @param {"cpus" | "gpus"} kind
     * @param {string} unit
     */
    const resources = (kind, unit) => {
        const lanes = capacityOf(node)[kind];
        const height = jobs.length === 0 ? 26 : kind === "gpus" ? 128 : lanes > 64 ? 384 : 256;
        const lane = Math.min(26, height / lanes);
        // The shares of a card are drawn as parts of its lane.
        const parts = kind === "gpus" ? 8 : 1;
        const card = Math.max(1, ...node.gpus.map(gpu => gpu.memory_bytes ?? 0));
        /** @param {Job} job */
        const lanesOf = job => {
            const { share, [kind]: whole } = amountsOf(job);
            return kind === "gpus" && share
                ? Math.max(Math.floor(parts * (job.gpu_share ?? share / card)), 1) : parts * whole;
        };
        return lanes > 0 && band(
            `${lanes} ${unit}${lanes === 1 ? "" : "s"}`, lanes * lane,
            pack(stays, lanes * parts, lanesOf).map(({ job, ...each }) => svg(
                "a", { class: `${palette(job.user)} ${lookOf(job)}`,
                       href: address(["job", idOf(job)]), tabindex: -1 },
                svg("title", {}, `Job ${labelOf(job)} of ${job.user}: ${describeAmounts(job)}, ` +
                    `from ${moment(each.from)}` +
                    (each.to < Infinity ? ` until ${moment(each.to)} at the latest` : "")),
                block(each, each.lane * lane / parts, each.lanes * lane / parts,
                      [labelOf(job), job.name || job.user].join(" ")))));
    };

    const bookings = [
        ...node.planned_drain_usec ? [{ from: node.planned_drain_usec, to: Infinity,
                                        label: `Drain: ${node.planned_drain_reason}` }] : [],
        ...node.reservations.map(each => ({ from: each.start_usec, to: each.end_usec,
                                            label: `${each.name}: ${describeBooking(each)}` })),
    ].filter(each => each.from < to).sort((a, b) => a.from - b.from).slice(0, mostBookings);

    return h("div", { class: "timeline" },
        h("span"),
        svg("svg", { class: "ticks", height: lineHeight, "aria-hidden": "true" },
            svg("text", { class: "present", x: at(place(now())), y: 12 }, "Now"),
            ticks.filter(tick => place(tick) < 0.96 && place(tick) > place(now()) + 0.08)
                .map(tick => svg("text", { x: at(place(tick)), y: 12 },
                                 clock(tick) === "00:00" ? date(tick) : clock(tick)))),
        resources("cpus", "CPU"), resources("gpus", "GPU"),
        bookings.length > 0 && band("Booked", 22 * bookings.length, bookings.map((each, row) => svg(
            "g", { class: "booked" }, svg("title", {}, `${each.label}, from ${moment(each.from)}`),
            block(each, 22 * row, 22, each.label)))));
}
