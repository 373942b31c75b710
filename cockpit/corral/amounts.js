// What the node has, and what a job holds or asks for.

import { count, size } from "./words.js";

/** @param {Maybe<number>[]} numbers */
export function sum(numbers) {
    return numbers.reduce((/** @type {number} */ all, each) => all + (each ?? 0), 0);
}

/** @param {Maybe<string>} list Like "0-3,8". */
export function cpusIn(list) {
    return (list ? list.split(",") : []).flatMap(range => {
        const [first, last] = range.split("-").map(Number);
        return Array.from({ length: (last ?? first) - first + 1 }, (_, place) => first + place);
    });
}

/**
 * What jobs can get.
 * @param {NodeReport} node
 */
export function capacityOf(node) {
    const reserved = new Set(cpusIn(node.reserved_cpus));
    return {
        cpus: cpusIn(node.topology.cpus).filter(cpu => !reserved.has(cpu)).length,
        gpus: node.gpus.length,
        memory: sum(node.topology.numa_nodes.map(each => each.memory_bytes)),
    };
}

/** @param {Job} job */
export function amountsOf(job) {
    return {
        cpus: job.requested_cpus ?? job.allocated_cpus ?? 0,
        gpus: job.requested_gpus ?? job.gpus?.length ?? 0,
        memory: job.requested_memory_bytes ?? job.memory_limit_bytes ?? job.memory_reserved_bytes,
        /** The memory of its share of a GPU. */
        share: job.gpu_memory_limit_bytes ?? job.asked?.gpu_memory_bytes,
    };
}

/** @param {Job} job */
export function describeAmounts(job) {
    const { cpus, gpus, memory, share } = amountsOf(job);
    return [cpus > 0 && count(cpus, "CPU"), memory && size(memory),
            share ? `${size(share)} of a GPU` : gpus > 0 && count(gpus, "GPU")]
        .filter(Boolean).join(", ");
}

/** @param {Reservation} booked */
export function describeBooking(booked) {
    /** @param {Reservation["amounts"][0]} amount */
    const describe = ({ kind, count: number }) =>
        kind === "memory" ? size(number)
        : ["cpus", "gpus"].includes(kind) ? count(number, kind.slice(0, 3).toUpperCase())
        : `${number} ${kind.replace("license/", "× ")}`;
    return booked.whole_node ? "the whole node" : booked.amounts.map(describe).join(", ");
}

/**
 * In microseconds.
 * @param {Job} job
 */
export function cpuTimeOf(job) {
    return job.cpu_user_usec == null && job.cpu_system_usec == null
        ? null : sum([job.cpu_user_usec, job.cpu_system_usec]);
}
