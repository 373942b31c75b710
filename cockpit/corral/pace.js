// How often a view may ask again, so that an open page costs the daemon under 1% of a CPU.
// tests/bench/web.py measures that.

const shortest = 3000;

/**
 * In milliseconds.
 * @param {object} work What the daemon did for the last refresh.
 * @param {number} [work.running] The running jobs that it measured.
 * @param {number} [work.searched] The waiting jobs that it went through.
 * @param {number} [work.historyCalls]
 */
export function pauseAfter({ running = 0, searched = 0, historyCalls = 1 }) {
    return Math.max(shortest, 100 * running + searched / 10 + 8000 * (historyCalls - 1));
}
