// Figures and times as people read them. What was not measured is a dash.

export const second = 1e6;
export const hour = 3600 * second;
export const day = 24 * hour;
const dash = "–";

/** In microseconds since 1970, as all of corral's moments are. */
export function now() {
    return Date.now() * 1000;
}

/**
 * @param {Maybe<number>} value
 * @param {string} [unit]
 */
export function figure(value, unit) {
    if (value == null || !Number.isFinite(value))
        return dash;
    const digits = value < 1 ? 2 : value < 100 ? 1 : 0;
    const text = value.toLocaleString("en", { maximumFractionDigits: digits });
    return unit ? `${text} ${unit}` : text;
}

/**
 * @param {number} number
 * @param {string} thing
 */
export function count(number, thing) {
    return figure(number, number === 1 ? thing : `${thing}s`);
}

/** @param {Maybe<number>} fraction */
export function percent(fraction) {
    if (fraction == null || !Number.isFinite(fraction))
        return dash;
    return fraction > 0 && fraction < 0.005 ? "<1%" : `${Math.round(fraction * 100)}%`;
}

/** @param {Maybe<number>} bytes */
export function size(bytes) {
    if (bytes == null)
        return dash;
    const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
    return figure(bytes / 1024 ** power, ["B", "KiB", "MiB", "GiB", "TiB"][power]);
}

/** @param {Maybe<number>} joules */
export function energy(joules) {
    if (joules == null)
        return dash;
    return joules < 3.6e6 ? figure(joules / 3600, "Wh") : figure(joules / 3.6e6, "kWh");
}

/** @param {Maybe<number>} usec */
export function duration(usec) {
    if (usec == null || !Number.isFinite(usec))
        return dash;
    const seconds = Math.max(Math.round(usec / second), 0);
    /** @type {[number, string][]} */
    const parts = [[Math.floor(seconds / 86400), "d"], [Math.floor(seconds / 3600) % 24, "h"],
                   [Math.floor(seconds / 60) % 60, "min"], [seconds % 60, "s"]];
    const first = parts.findIndex(([number]) => number > 0);
    const last = seconds < 600 ? first + 1 : Math.min(first + 1, 2);
    return first < 0 ? "0 s"
        : parts.slice(first, last + 1).filter(([number]) => number > 0).flat().join(" ");
}

/** @param {number} usec */
export function clock(usec) {
    return new Date(usec / 1000).toTimeString().slice(0, 5);
}

/** @param {number} usec */
export function date(usec) {
    const then = new Date(usec / 1000);
    const year = then.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    return then.toLocaleDateString("en-GB", { day: "numeric", month: "short", year });
}

/**
 * Today's moments have no date.
 * @param {Maybe<number>} usec
 */
export function moment(usec) {
    if (!usec)
        return dash;
    return date(usec) === date(now()) ? clock(usec) : `${date(usec)} ${clock(usec)}`;
}

/**
 * One of corral's messages, which begin in lower case.
 * @param {string} text
 */
export function sentence(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {unknown} error */
export function messageOf(error) {
    return sentence(/** @type {CockpitError} */ (error).message || String(error));
}
