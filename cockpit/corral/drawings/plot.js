// A figure over time, against what was asked for.

import { h, svg } from "../dom.js";
import { at, roundUp } from "./scale.js";

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} summary
 * @property {[time: number, value: Maybe<number>][]} points Each holds since the one before.
 * @property {number} from
 * @property {(value: number) => string} describeValue
 * @property {(time: number) => string} describeTime
 * @property {Maybe<number>} [limit]
 * @property {string} [limitLabel]
 * @property {number} [base]
 */

/** @param {Plot} what */
export function plot({ title, summary, points, from, describeValue, describeTime, ...what }) {
    const to = Math.max(points[points.length - 1]?.[0] ?? from, from + 1);
    const highest = Math.max(0, ...points.map(([, value]) => value ?? 0));
    const top = what.limit && highest <= what.limit * 1.1
        ? what.limit : roundUp(highest, what.base);
    const x = (/** @type {number} */ time) => (100 * (time - from) / (to - from)).toFixed(2);
    const y = (/** @type {number} */ value) => (100 - 100 * Math.min(value / top, 1)).toFixed(2);
    let area = "";
    let line = "";
    points.forEach(([time, value], place) => {
        const [since, before] = points[place - 1] ?? [from, null];
        if (value == null)
            return;
        area += `M${x(since)} 100V${y(value)}H${x(time)}V100Z`;
        line += `${before == null ? `M${x(since)} ` : "V"}${y(value)}H${x(time)}`;
    });
    const limit = what.limit ? at(1 - what.limit / top) : null;
    return h("figure", { class: "plot", "data-key": title },
        h("figcaption", {}, h("strong", {}, title), h("span", {}, summary)),
        h("div", { class: "scale" },
          [top, top / 2, 0].map(value => h("span", {}, value ? describeValue(value) : "0"))),
        svg("svg", { role: "img", "aria-label": `${title}: ${summary}` },
            ["0%", "50%", "100%"].map(level =>
                svg("line", { class: "rule", x2: "100%", y1: level, y2: level })),
            svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
                svg("path", { class: "area", d: area }), svg("path", { class: "line", d: line })),
            limit && svg("line", { class: "limit", x2: "100%", y1: limit, y2: limit })),
        h("div", { class: "times" }, h("span", {}, describeTime(from)),
          limit && h("span", { class: "limit-key" }, what.limitLabel),
          h("span", {}, describeTime(to))));
}
