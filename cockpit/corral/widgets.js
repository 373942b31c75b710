// The cards, tables, notices and controls that the views are made of.

import { h } from "./dom.js";

/** @param {Options} options */
function withoutEmpty(options) {
    return Object.fromEntries(Object.entries(options).filter(([, value]) => value));
}

/**
 * @param {string[]} path
 * @param {Options} options
 */
export function address(path, options = {}) {
    return `#${cockpit.location.encode(path, withoutEmpty(options))}`;
}

/**
 * Shows the same view with other options, and adds no step to the browser's history.
 * @param {Options} options
 */
export function choose(options) {
    cockpit.location.replace(cockpit.location.path, withoutEmpty(options));
}

/**
 * @param {string} title
 * @param {Content} aside
 * @param {...Content} content
 */
export function card(title, aside, ...content) {
    return h("section", { class: "card", "data-key": title, "aria-label": title },
             h("header", {}, h("h2", {}, title), h("div", { class: "aside" }, aside)), content);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} remark
 */
export function headline(label, value, remark) {
    return h("div", { class: "card headline", "data-key": label },
             h("dt", {}, label), h("dd", {}, h("strong", {}, value), h("span", {}, remark)));
}

/**
 * @param {"info" | "success" | "warning" | "danger"} tone
 * @param {string} title
 * @param {...Content} content
 */
export function notice(tone, title, ...content) {
    return h("div", { class: `notice ${tone}`, role: tone === "danger" ? "alert" : "status",
                      "data-key": title }, h("strong", {}, title), " ", h("span", {}, content));
}

/**
 * Stands in for what is not there.
 * @param {string} title
 * @param {...Content} content
 */
export function blank(title, ...content) {
    return h("div", { class: "blank", "data-key": title }, h("h3", {}, title),
             content.map(each => each && h("p", {}, each)));
}

export function loading() {
    return h("div", { class: "blank loading", role: "status", "data-key": "loading" }, "Loading…");
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {"primary" | "secondary" | "danger" | "plain"} look
 */
export function button(label, onclick, look = "secondary") {
    return h("button", { type: "button", class: look, "data-key": label, onclick }, label);
}

/**
 * @param {string} label
 * @param {string} chosen
 * @param {[value: string, text: string][]} choices
 * @param {(value: string) => void} onChoice
 */
export function menu(label, chosen, choices, onChoice) {
    /** @param {Event} event */
    const onchange = event => onChoice(/** @type {HTMLSelectElement} */ (event.target).value);
    return h("select", { "aria-label": label, "data-key": label, onchange },
             choices.map(([value, text]) =>
                 h("option", { value, selected: value === chosen }, text)));
}

/**
 * @param {string} label
 * @param {string} chosen
 * @param {[value: string, text: string][]} choices
 * @param {(value: string) => void} onChoice
 */
export function toggles(label, chosen, choices, onChoice) {
    return h("div", { class: "toggles", role: "group", "aria-label": label, "data-key": label },
             choices.map(([value, text]) => h("button", {
                 type: "button", "aria-pressed": String(value === chosen),
                 onclick: () => onChoice(value) }, text)));
}

/**
 * @param {Options} options Its "after" says where the page begins.
 * @param {string} next Where the next would, if there is one.
 */
export function pager(options, next) {
    return Boolean(options.after || next) && h(
        "nav", { class: "pager", "aria-label": "Pages" },
        options.after && button("First page", () => choose({ ...options, after: "" })),
        next && h("a", { class: "button secondary",
                         href: address(cockpit.location.path, { ...options, after: next }) },
                  "Next page"));
}

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Content, look?: string]} Column
 */

/**
 * On a phone, each row is a block in which the cells carry their own titles.
 * @template Row
 * @param {(Column<Row> | false)[]} offered
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @param {Row} [total]
 */
export function table(offered, rows, keyOf, total) {
    const columns = offered.flatMap(column => column ? [column] : []);
    /** @param {Row} row */
    const line = row => h("tr", { "data-key": keyOf(row) }, columns.map(
        ([title, cell, look]) => h("td", { class: look, "data-title": title }, cell(row))));
    return h("div", { class: "table" }, h(
        "table", {},
        h("thead", {}, h("tr", {}, columns.map(
            ([title, , look]) => h("th", { scope: "col", class: look }, title)))),
        h("tbody", {}, rows.map(line)),
        total && h("tfoot", {}, line(total))));
}
