// The buttons that change something, each of which runs one corral command.

import { corral } from "./command.js";
import { field, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { hasEnded, idOf, labelOf } from "./jobs.js";
import { isMine, may, me } from "./rights.js";
import { button } from "./widgets.js";
import { messageOf } from "./words.js";

/** @typedef {{tone: "success" | "danger", title: string, text: string, job?: string}} Outcome */

/** Sends "outcome", with an Outcome as its detail. */
export const outcomes = new EventTarget();

/** @param {Outcome} detail */
function announce(detail) {
    outcomes.dispatchEvent(new CustomEvent("outcome", { detail }));
}

/**
 * @param {string[]} words
 * @param {string} title What to say once it is done.
 * @param {boolean} asRoot
 */
async function change(words, title, asRoot = me.isAdministrator) {
    await corral(words, { asRoot });
    announce({ tone: "success", title, text: "" });
}

/**
 * Never as root, whose job it would then be.
 * @param {string[]} words A command that prints a new job's id.
 * @param {import("./command.js").How} how
 */
async function makeJob(words, how = {}) {
    const lines = (await corral(words, { ...how, withWarnings: true })).trim().split("\n");
    const id = lines.find(line => /^\d+(\.\d+)?$/.test(line));
    const job = id?.split(".")[0];
    announce({ tone: "success", title: `Submitted job ${job}`, job,
               text: lines.filter(line => line !== id).join("\n") });
}

/**
 * @param {string} label
 * @param {() => Promise<unknown>} act
 */
function atOnce(label, act) {
    let isActing = false;
    return button(label, () => {
        if (isActing)
            return;
        isActing = true;
        act().catch(error => announce({ tone: "danger", title: "That did not work",
                                        text: messageOf(error) }))
            .finally(() => { isActing = false; });
    });
}

/**
 * A flag for each field that was filled in.
 * @param {Record<string, string>} values
 */
function flagsOf(values) {
    return Object.entries(values).filter(([, value]) => value.trim())
        .map(([name, value]) => `--${name}=${value.trim()}`);
}

/** @param {string} path */
function expandHome(path) {
    return path.trim().replace(/^~(?=\/|$)/, () => me.home);
}

export function submitButton() {
    const fields = () => [
        field("Folder to run in", "folder", { value: me.home, required: true }),
        field("Script in that folder", "file", { placeholder: "train.sh", autofocus: true }),
        field("Or the script's text", "text",
              { rows: 6, wide: true, placeholder: "#!/bin/sh\n#SBATCH --time=2:00:00\n" }),
        h("p", { class: "wide faint" }, "What you leave empty comes from its #SBATCH lines."),
        field("Name", "job-name"),
        field("Time limit", "time", { placeholder: "2h" }),
        field("CPUs", "cpus-per-task", { type: "number", min: 1 }),
        field("Memory", "mem", { placeholder: "16G" }),
        field("GPUs", "gpus"),
        field("Or a share of one GPU", "gpu-mem", { placeholder: "10G" }),
        field("Array", "array", { placeholder: "1-100" }),
        field("Account", "account"),
    ];
    /** @param {Record<string, string>} values */
    const submit = async ({ folder, file, text, ...flags }) => {
        if (Boolean(file.trim()) === Boolean(text.trim()))
            throw new Error("give either a script's file or its text");
        const script = expandHome(file) || "-";
        await makeJob(["submit", "--get-user-env", ...flagsOf(flags), "--", script],
                      { folder: expandHome(folder), input: text.replace(/\r\n/g, "\n"),
                        withoutVariables: true });
    };
    return button("Submit a job", () => openDialog("Submit a job", fields(), "Submit", submit),
                  "primary");
}

/** @param {Job} job */
export function jobButtons(job) {
    const id = idOf(job);
    const title = `${id.includes(".") ? "step" : "job"} ${labelOf(job)}`;
    const mine = isMine(job);
    const isJob = !id.includes(".");
    if (job.slurm_job_id)
        return [];
    if (hasEnded(job))
        return mine && job.job_kind === "batch" && isJob && [
            atOnce("Rerun", () => makeJob(["rerun", id])),
            job.array?.failed && atOnce("Rerun failed elements",
                                        () => makeJob(["rerun", id, "--failed"])),
        ];
    // Root's hold is one that the owner could not undo.
    const asRoot = me.isAdministrator && !mine;
    const cancel = () => openDialog(
        `Cancel ${title}?`,
        h("p", { class: "wide" }, `${mine ? "" : `It is ${job.user}'s. `}This cannot be undone.`),
        `Cancel ${title}`, () => change(["cancel", id], `Cancelled ${title}`, asRoot), "danger");
    const first = may("manage-jobs") ? "Put first" : "Put before my others";
    return [
        job.state === "pending" && isJob && (mine || may("manage-jobs")) && [
            job.held ? atOnce("Release", () => change(["release", id], `Released ${title}`))
                : atOnce("Hold", () => change(["hold", id], `Held ${title}`, asRoot)),
            !job.first && atOnce(first, () => change(["update", "--first", id],
                                                     `Put ${title} first`)),
        ],
        (mine || may("manage-jobs") || may("cancel-jobs")) && button("Cancel", cancel, "danger"),
    ];
}

/** @param {string} local What a field of the type datetime-local holds. */
function inUtc(local) {
    return local && new Date(local).toISOString().replace(/\.\d+Z$/, "Z");
}

function reserve() {
    const fields = [
        field("Name", "name", { required: true }),
        field("For the users", "users", { placeholder: "with commas between" }),
        field("From (empty for now)", "begin", { type: "datetime-local" }),
        field("For how long", "time", { placeholder: "4h", required: true }),
        field("CPUs", "cpus", { type: "number", min: 1 }),
        field("Memory", "mem", { placeholder: "64G" }),
        field("GPUs", "gpus", { type: "number", min: 1 }),
        field("Also for the groups", "groups"),
        h("p", { class: "wide faint" }, "With no CPUs, memory or GPUs, it books the whole node."),
    ];
    openDialog("Reserve resources", fields, "Reserve", ({ name, begin, ...flags }) =>
        change(["reserve", ...flagsOf({ ...flags, begin: inUtc(begin) }), "--", name],
               `Reserved ${name}`));
}

function drain() {
    const fields = [
        h("p", { class: "wide" }, "Running jobs go on, and no others start until you undrain it."),
        field("Reason, which everyone sees", "reason", { required: true }),
        field("From (empty for now)", "at", { type: "datetime-local" }),
    ];
    openDialog("Drain the node", fields, "Drain", ({ reason, at }) =>
        change(["node", ...flagsOf({ at: inUtc(at) }), "--", "drain", reason],
               at ? "Planned the drain" : "Drained the node"), "danger");
}

/** @param {NodeReport} node */
export function nodeButtons(node) {
    return [
        may("reserve") && button("Reserve", reserve),
        may("manage-node") && (node.state === "up" && !node.planned_drain_usec
            ? button("Drain", drain)
            : atOnce("Undrain", () => change(["node", "undrain"], "Undrained the node"))),
    ];
}

/** @param {Reservation} booked */
export function unreserveButton({ name }) {
    const unreserve = () => change(["reserve", "--delete", "--", name], `Deleted ${name}`);
    return button("Delete", () => openDialog(
        `Delete the reservation ${name}?`,
        h("p", { class: "wide" }, "What it has booked becomes free for all."),
        "Delete", unreserve, "danger"), "plain");
}
