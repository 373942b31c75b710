// Stacked columns, one for each day or month.

import { h, svg } from "../dom.js";
import { percent } from "../words.js";
import { at, roundUp } from "./scale.js";

/** @typedef {{label: string, parts: {name: string, colour: string, share: number}[]}} Stack */

/**
 * @param {string} title
 * @param {Stack[]} stacks
 */
export function columns(title, stacks) {
    const totals = stacks.map(stack => stack.parts.reduce((all, part) => all + part.share, 0));
    const highest = Math.max(0.02, ...totals);
    const top = highest > 0.5 && highest <= 1.02 ? 1 : roundUp(highest);
    const width = 1 / stacks.length;
    const rectangles = stacks.map((stack, place) => {
        let below = 0;
        return stack.parts.map(part => {
            below += part.share;
            return svg("rect", { class: `used ${part.colour}`, x: at((place + 0.1) * width),
                                 width: at(0.8 * width), y: at(1 - below / top),
                                 height: at(part.share / top) },
                       svg("title", {}, `${stack.label}, ${part.name}: ${percent(part.share)}`));
        });
    });
    const last = stacks.length - 1;
    const labelled = [...new Set([0, last % 2 ? 0 : last / 2, last])];
    return h("figure", { class: "plot tall", "data-key": title },
        h("figcaption", {}, h("strong", {}, title)),
        h("div", { class: "scale" }, [top, top / 2, 0].map(share => h("span", {}, percent(share)))),
        svg("svg", { role: "img", "aria-label": `${title}: up to ${percent(Math.max(...totals))}` },
            ["0%", "50%", "100%"].map(level =>
                svg("line", { class: "rule", x2: "100%", y1: level, y2: level })),
            rectangles),
        h("div", { class: "times" }, labelled.map(place => h("span", {}, stacks[place].label))));
}
