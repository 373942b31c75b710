// Runs the corral command, which knows how to read a script, a time, a size and a user's name.

/**
 * @typedef {object} How
 * @property {boolean} [asRoot]
 * @property {string} [folder]
 * @property {string} [input]
 * @property {boolean} [withoutVariables] Cockpit's would otherwise be handed on to a job.
 * @property {boolean} [withWarnings] Its stderr is part of the answer.
 * @property {AbortSignal} [signal]
 */

/**
 * Times are those of the browser, in what the command reads and in what it prints.
 * @param {string[]} words
 * @param {How} how
 * @returns {Promise<string>}
 */
export function corral(words, how = {}) {
    const program = how.withoutVariables ? ["env", "-i", "corral"] : ["corral"];
    const process = cockpit.spawn([...program, "--no-ask-password", ...words], {
        superuser: how.asRoot ? "require" : undefined,
        directory: how.folder,
        environ: [`TZ=${Intl.DateTimeFormat().resolvedOptions().timeZone}`],
        err: how.withWarnings ? "out" : "message",
    });
    let output = "";
    process.stream(text => { output += text; });
    process.input(how.input ?? "");
    how.signal?.addEventListener("abort", () => process.close("cancelled"));
    return new Promise((resolve, reject) => process.then(() => resolve(output), error => {
        const said = error.problem && how.folder ? `cannot run corral in the folder ${how.folder}`
            : (how.withWarnings && output) || error.message;
        reject(new Error(said.replace(/^corral: /gm, "").trim()));
    }));
}
