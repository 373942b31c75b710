// Gives each user or account a colour, which is the same in every view where it can be.

import { h } from "../dom.js";

const colourCount = 14;

/** @type {Map<string, number>} */
const remembered = new Map();

/** @typedef {(name: Maybe<string>) => string} Palette Gives a class of drawings.css. */

/**
 * @param {Maybe<string>[]} names Those that are shown together. Later ones may share a colour.
 * @returns {Palette}
 */
export function paletteOf(names) {
    const all = [...new Set(names.map(name => name ?? ""))];
    /** @type {Map<string, number>} */
    const given = new Map();
    const isFree = (/** @type {number} */ colour) => ![...given.values()].includes(colour);
    for (const name of all.slice(0, colourCount)) {
        const colour = remembered.get(name);
        if (colour != null && isFree(colour))
            given.set(name, colour);
    }
    all.forEach((name, place) => {
        if (given.has(name))
            return;
        const free = [...Array(colourCount).keys()].filter(isFree);
        const colour = free.find(each => ![...remembered.values()].includes(each)) ?? free[0] ??
            place % colourCount;
        given.set(name, colour);
        remembered.set(name, colour);
    });
    return name => `colour-${given.get(name ?? "") ?? "other"}`;
}

/**
 * @param {string} colour
 * @param {Maybe<string>} name
 */
export function swatch(colour, name) {
    return h("span", { class: `swatch ${colour}` }, h("bdi", {}, name));
}

/**
 * @param {Palette} palette
 * @param {Maybe<string>[]} names
 * @param {...Content} more
 */
export function legend(palette, names, ...more) {
    return h("p", { class: "legend" },
             [...new Set(names)].map(name => swatch(palette(name), name)), more);
}
