// Questions to corrald and to the energy service, over D-Bus.

import { me } from "./rights.js";

const daemon = "org.corral.Node1";
const energyService = "org.corral.Energy1";
const bus = "org.freedesktop.DBus";
const busPath = "/org/freedesktop/DBus";

/** @typedef {Record<string, Maybe<string | number | boolean | string[]>>} CallOptions */

/** @type {Maybe<CockpitBus>} */
let connection;
/**
 * Each service's own name on the bus. A call to its public name would start it, and an open page
 * must not undo "systemctl stop".
 * @type {Map<string, string>}
 */
const owners = new Map();

/**
 * @param {string} name
 * @param {string} path
 * @param {string} member With its interface.
 * @param {string} type
 * @param {unknown[]} values
 */
async function send(name, path, member, type, values) {
    const channel = connection ??
        cockpit.dbus(null, me.isAdministrator ? { superuser: "require" } : {});
    connection = channel;
    const dot = member.lastIndexOf(".");
    try {
        return await channel.call(path, member.slice(0, dot), member.slice(dot + 1), values,
                                  { type, name });
    } catch (error) {
        // Cockpit's channel has closed, and would fail every later call too.
        if (/** @type {CockpitError} */ (error).problem && connection === channel) {
            connection = null;
            channel.close();
        }
        throw error;
    }
}

/**
 * @param {string} service
 * @param {string} method
 * @param {string} type
 * @param {...unknown} values
 */
function call(service, method, type, ...values) {
    return send(owners.get(service) ?? service, `/${service.replace(/\./g, "/")}`,
                `${service}.Manager.${method}`, type, values);
}

/** @param {CallOptions} options */
function asVariants(options) {
    const types = { string: "s", number: "x", boolean: "b", object: "as" };
    return Object.fromEntries(
        Object.entries(options)
            .filter(([, value]) => value != null && value !== "")
            .map(([key, v]) => [key, { t: types[/** @type {keyof types} */ (typeof v)], v }]));
}

/** @param {string} service */
async function isRunning(service) {
    try {
        const [owner] = await send(bus, busPath, `${bus}.GetNameOwner`, "s", [service]);
        owners.set(service, owner);
        return true;
    } catch (error) {
        if (/** @type {CockpitError} */ (error).name !== `${bus}.Error.NameHasNoOwner`)
            throw error;
        return false;
    }
}

/** @returns {Promise<Maybe<NodeReport>>} Nothing while the daemon is stopped. */
export async function getNode() {
    return await isRunning(daemon) ? JSON.parse((await call(daemon, "GetNode", ""))[0]) : null;
}

/** As any command of corral's does. */
export async function startDaemon() {
    await send(bus, busPath, `${bus}.StartServiceByName`, "su", [daemon, 0]);
}

/** @returns {Promise<Maybe<EnergyReport>>} Nothing without the service, which is optional. */
export async function getEnergy() {
    if (!await isRunning(energyService))
        return null;
    return call(energyService, "Describe", "").then(([json]) => JSON.parse(json), () => null);
}

/**
 * @param {CallOptions} options Those of List.
 * @returns {Promise<Job[]>}
 */
export async function listJobs(options) {
    const [json] = await call(daemon, "List", "a{sv}",
                              asVariants({ brief: true, steps: false, ...options }));
    return JSON.parse(json);
}

/**
 * @param {string} id
 * @returns {Promise<Job>}
 */
export async function getJob(id) {
    return JSON.parse((await call(daemon, "GetStatus", "s", id))[0]);
}

/**
 * One screen of the history. The daemon looks at only so many records in a call, so it may take
 * several; the result says how many.
 * @param {CallOptions} options Those of QueryHistory.
 * @param {number} limit
 * @param {AbortSignal} signal Once nobody wants the rest.
 */
export async function getRecords(options, limit, signal) {
    /** @type {Job[]} */
    const records = [];
    let cursor = String(options.cursor ?? "");
    let calls = 0;
    for (let more = true; more && records.length < limit && !signal.aborted; ++calls) {
        const asked = asVariants({ ...options, cursor, limit: limit - records.length });
        const answer = await call(daemon, "QueryHistory", "a{sv}", asked);
        records.push(...JSON.parse(answer[0]));
        more = answer[2];
        cursor = more ? answer[1] : "";
    }
    return { records, next: cursor, calls };
}
