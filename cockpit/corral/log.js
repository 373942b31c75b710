// Follows the end of a job's output, with the rights of its owner.

import { h } from "./dom.js";
import { isMine, me } from "./rights.js";
import { messageOf } from "./words.js";

const mostBytes = 64 * 1024;
const mostFiles = 8;
const plainFile = /^\/(?!dev\/(?!shm\/)|proc\/)/;

/**
 * Without colours, and with only the last state of a progress bar.
 * @param {string} text
 */
function asSeen(text) {
    // eslint-disable-next-line no-control-regex
    return text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "").split("\n")
        .map(line => line.replace(/\r+$/, "").split("\r").pop()).join("\n");
}

export class Log {
    /** @param {Job} job It has begun. */
    constructor(job) {
        const all = job.output_files ?? [];
        this.files = all.filter(path => plainFile.test(path)).slice(0, mostFiles);
        this.text = "";
        this.problem = "";
        this.isReadable = isMine(job) || me.isAdministrator;
        /** @type {Maybe<CockpitProcess>} */
        this.process = null;
        if (!this.isReadable)
            return;
        // "corral logs" would send all of a file, however long. The owner chose its path, so root
        // must not be the one to open it.
        const asOwner = isMine(job) ? [] : ["runuser", "-u", job.user ?? "", "--"];
        if (this.files.length > 0)
            this.follow([...asOwner, "tail", "-c", `${mostBytes}`, "-F", "--", ...this.files], job);
        else if (all.includes("journal"))
            this.follow(["corral", "logs", "--follow", job.id], job);
    }

    /**
     * @param {string[]} command
     * @param {Job} job
     */
    follow(command, job) {
        this.process = cockpit.spawn(
            command, { err: "out", superuser: isMine(job) ? undefined : "require" });
        this.process.stream(text => {
            this.text = (this.text + text).slice(-mostBytes);
            if (!this.frame)
                this.frame = requestAnimationFrame(() => this.show());
        });
        this.process.then(() => {}, error => { this.problem = messageOf(error); });
    }

    /** It stays at the end, unless the reader has scrolled up. */
    show() {
        this.frame = 0;
        const box = document.getElementById("log");
        if (!box || !this.process)
            return;
        const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
        if (box.textContent !== asSeen(this.text))
            box.textContent = asSeen(this.text);
        if (isAtEnd)
            box.scrollTop = box.scrollHeight;
    }

    draw() {
        if (!this.isReadable)
            return h("p", { class: "faint" }, "Only its owner and an administrator can read it.");
        if (!this.process)
            return h("p", { class: "faint" }, "Its output did not go to a file or to the journal.");
        const old = document.getElementById("log");
        if (!old)
            requestAnimationFrame(() => {
                const box = document.getElementById("log");
                box?.scrollTo(0, box.scrollHeight);
            });
        return [h("pre", { id: "log", tabindex: 0, role: "log", "aria-live": "off",
                           "aria-label": "The end of the output" },
                  old && this.frame ? old.textContent : asSeen(this.text)),
                this.problem && h("p", { class: "faint" }, this.problem)];
    }

    close() {
        this.process?.close("cancelled");
        this.process = null;
    }
}
