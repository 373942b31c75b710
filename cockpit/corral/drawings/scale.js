// Places things in a drawing, in percent, so that it fits any width while its text keeps its size.

/** @param {number} fraction */
export function at(fraction) {
    return `${(100 * Math.min(Math.max(fraction || 0, 0), 1)).toFixed(3)}%`;
}

/**
 * The next round number, to end an axis with.
 * @param {number} value
 * @param {number} base 1024 for bytes.
 */
export function roundUp(value, base = 10) {
    if (!(value > 0))
        return 1;
    const unit = base ** Math.floor(Math.log(value) / Math.log(base));
    const power = unit * 10 ** Math.floor(Math.log10(value / unit));
    return power * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find(step => step * power >= value) ?? 10);
}
