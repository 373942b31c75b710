// Shows the view that the address names, and keeps it up to date while it can be seen.

import { nodeButtons, outcomes, submitButton } from "./actions.js";
import { getNode, startDaemon } from "./bus.js";
import { h, update } from "./dom.js";
import { learnRights } from "./rights.js";
import { followTheme } from "./theme.js";
import { jobView } from "./views/job.js";
import { nowView } from "./views/now.js";
import { queueView } from "./views/queue.js";
import { useView } from "./views/use.js";
import { address, blank, button, loading, notice } from "./widgets.js";
import { messageOf, moment } from "./words.js";

const retryPause = 3000;
const nodePause = 5000;
/** For so long, what was shown before stays, so that a quick answer causes no flicker. */
const patience = 400;

/** @type {View} */
let view;
/** @type {Maybe<NodeReport>} */
let node;
let isStopped = false;
/** @type {unknown} Of the last refresh. */
let failure;
/** @type {Maybe<import("./actions.js").Outcome>} */
let outcome;
let shownPath = "";
let timer = 0;
let isRefreshing = false;
let viewDue = 0;
let turn = 0;

/** @param {NodeReport} report */
function stateNotices(report) {
    return [
        report.state !== "up" && notice(
            "warning", `The node is ${report.state}, so no job starts`, report.drain_reason),
        Boolean(report.planned_drain_usec) && notice(
            "info", `The node will be drained at ${moment(report.planned_drain_usec)}`,
            report.planned_drain_reason),
    ];
}

function start() {
    startDaemon().then(refreshNow, error => {
        outcome = { tone: "danger", title: "corrald did not start", text: messageOf(error) };
        draw();
    });
}

function body() {
    if (isStopped)
        return h("div", { class: "card" }, blank(
            "corrald is not running",
            "Running jobs go on, and waiting jobs are kept. This page comes back with the daemon.",
            button("Start it", start, "primary")));
    if (failure)
        return h("div", { class: "card", role: "alert" }, blank(
            "This cannot be shown now", messageOf(failure),
            "This page keeps trying. \"corral doctor\" says what is wrong."));
    return node ? [stateNotices(node), view.draw(node)] : loading();
}

function draw() {
    const section = (cockpit.location.path[0] ?? "").replace("job", "queue");
    const tabs = [["", "Now"], ["queue", "Queue"], ["use", "Use"]].map(([path, title]) => h(
        "a", { href: address(path ? [path] : []),
               "aria-current": path === section && "page" }, title));
    const dismiss = () => {
        outcome = null;
        draw();
    };
    update(/** @type {HTMLElement} */ (document.getElementById("page")), [
        h("header", { class: "top" },
          h("h1", {}, node ? `Jobs on ${node.node}` : "Jobs"),
          h("nav", { "aria-label": "Views" }, tabs),
          h("div", { class: "buttons" },
            node && !isStopped && !failure && [nodeButtons(node), submitButton()])),
        h("main", { "data-key": shownPath, tabindex: -1 }, body()),
        h("div", { class: "outcome", "aria-live": "polite" }, outcome && notice(
            outcome.tone, outcome.title, outcome.text, button("Dismiss", dismiss, "plain"))),
    ]);
}

/** While the page is hidden, it asks for nothing. */
function schedule() {
    clearTimeout(timer);
    if (!cockpit.hidden && !isRefreshing)
        timer = setTimeout(refresh, Math.min(viewDue - performance.now(), nodePause));
}

/** Asks about the node, and has the view load if that is due. A later call takes its place. */
async function refresh() {
    const own = ++turn;
    isRefreshing = true;
    schedule();
    const found = await look(view, viewDue, () => own === turn)
        .catch(error => ({ error, due: performance.now() + retryPause }));
    if (own === turn)
        finishRefresh(found);
}

/**
 * @param {View} shown
 * @param {number} due
 * @param {() => boolean} isWanted
 */
async function look(shown, due, isWanted) {
    const report = await getNode();
    if (!isWanted())
        return { due };
    isStopped = !report;
    node = report ?? node;
    if (report && performance.now() < due - patience)
        return { due };
    const pause = report ? await shown.load(report) : retryPause;
    return { due: performance.now() + pause };
}

/** @param {{due: number, error?: unknown}} found */
function finishRefresh({ due, error }) {
    isRefreshing = false;
    failure = error;
    viewDue = due;
    schedule();
    draw();
}

function refreshNow() {
    viewDue = 0;
    refresh();
}

function navigate() {
    const { path } = cockpit.location;
    const options = Object.fromEntries(
        Object.entries(cockpit.location.options).map(([name, value]) => [name, String(value)]));
    view?.close?.();
    view = path[0] === "job" ? jobView(path[1] ?? "", options)
        : path[0] === "queue" ? queueView(options)
        : path[0] === "use" ? useView(options) : nowView();
    if (shownPath !== path.join("/")) {
        const hadFocus = document.querySelector("main")?.contains(document.activeElement);
        shownPath = path.join("/");
        isStopped = false;
        failure = null;
        outcome = outcome?.job && outcome.job === path[1] ? outcome : null;
        draw();
        window.scrollTo(0, 0);
        if (hadFocus)
            document.querySelector("main")?.focus({ preventScroll: true });
    }
    setTimeout(draw, patience);
    refreshNow();
}

followTheme();
learnRights().finally(() => {
    outcomes.addEventListener("outcome", event => {
        outcome = /** @type {CustomEvent} */ (event).detail;
        if (outcome?.job) {
            cockpit.location.go(["job", outcome.job]);
        } else {
            draw();
            refreshNow();
        }
    });
    cockpit.addEventListener("locationchanged", navigate);
    cockpit.addEventListener("visibilitychange", schedule);
    navigate();
});
