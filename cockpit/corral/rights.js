// Who has logged in, and what polkit lets them do. It only decides what the page offers: corrald
// checks each call itself.

const actions = /** @type {const} */ (
    ["read-all", "manage-jobs", "cancel-jobs", "manage-node", "reserve"]);

/** @typedef {typeof actions[number]} Action */

export const me = {
    uid: -1,
    name: "",
    home: "/",
    /** Cockpit's administrative access is on, so the page can act as root. */
    isAdministrator: false,
};
/** @type {Set<string>} */
const granted = new Set();

export async function learnRights() {
    const user = await cockpit.user();
    const access = cockpit.dbus(null, { bus: "internal" }).proxy("cockpit.Superuser", "/superuser");
    await access.wait();
    const isOn = () => !["none", "init", undefined].includes(access.Current);
    Object.assign(me, { uid: user.id, name: user.name, home: user.home, isAdministrator: isOn() });
    access.addEventListener("changed", () => {
        if (isOn() !== me.isAdministrator)
            window.location.reload();
    });
    const ask = 'for each; do pkcheck -a "org.corral.$each" -p $$ >&2 && echo "$each"; done; :';
    /** @type {string} */
    const answer = await new Promise(resolve => {
        cockpit.spawn(["sh", "-c", ask, "sh", ...actions], { err: "message" })
            .then(resolve, () => resolve(""));
    });
    answer.split("\n").forEach(action => granted.add(action));
}

/** @param {Action} action */
export function may(action) {
    return me.isAdministrator || granted.has(action);
}

/** @param {Job} job */
export function isMine(job) {
    return (job.uid ?? 0) === me.uid;
}
