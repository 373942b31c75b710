// The span of days that the Use view adds up, in the browser's time zone.

/** @type {[string, string][]} */
export const presets = [
    ["7", "Last 7 days"], ["30", "Last 30 days"], ["month", "This month"],
    ["last-month", "Last month"], ["year", "This year"], ["days", "Other days"]];

const mostDays = 100;

/** @param {Date} day */
export function isoDay(day) {
    return [day.getFullYear(), day.getMonth() + 1, day.getDate()]
        .map(part => String(part).padStart(2, "0")).join("-");
}

/**
 * @param {Options} options
 * @returns {[first: Date, last: Date]}
 */
function daysOf({ period, from, to }) {
    const today = new Date();
    const [year, month, day] = [today.getFullYear(), today.getMonth(), today.getDate()];
    const given = [from, to].map(text => new Date(`${text}T00:00`))
        .sort((a, b) => a.getTime() - b.getTime());
    if (period === "days" && given[0].getFullYear() >= 1970 && given[1].getFullYear() < 2200)
        return [given[0], given[1]];
    if (period === "last-month")
        return [new Date(year, month - 1, 1), new Date(year, month, 0)];
    const first = period === "year" ? new Date(year, 0, 1)
        : new Date(year, month, period === "month" ? 1 : day - (period === "7" ? 6 : 29));
    return [first, new Date(year, month, day)];
}

/** @param {Options} options */
export function periodOf(options) {
    const [first, last] = daysOf(options);
    const end = new Date(last.getFullYear(), last.getMonth(), last.getDate() + 1);
    /** @type {"day" | "month"} */
    const unit = (end.getTime() - first.getTime()) / 864e5 > mostDays ? "month" : "day";
    /** Each day or month, with its hours that have passed, and its name in corral's totals. */
    const slices = [];
    for (let from = first; from < end;) {
        const next = unit === "day"
            ? new Date(from.getFullYear(), from.getMonth(), from.getDate() + 1)
            : new Date(from.getFullYear(), from.getMonth() + 1, 1);
        const until = Math.min(next.getTime(), end.getTime(), Date.now());
        slices.push({
            key: isoDay(from).slice(0, unit === "day" ? 10 : 7),
            label: from.toLocaleDateString("en-GB", unit === "day"
                ? { day: "numeric", month: "short" } : { month: "short", year: "numeric" }),
            hours: Math.max(until - from.getTime(), 0) / 36e5,
        });
        from = next;
    }
    return { first, last, end, unit, slices };
}
