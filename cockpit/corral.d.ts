// What corral's JSON holds, as far as the page reads it, and what the page's modules share.

type Maybe<T> = T | null | undefined;
type Series = Maybe<number>[];

/** A job or a step: see corral-record(5). Listings leave out what is null, false, 0 or empty. */
interface Job {
    id: string;
    state: string;
    uid?: number;
    user?: string;
    name?: string;
    command?: string[];
    cwd?: string;
    comment?: Maybe<string>;
    account?: Maybe<string>;
    partition?: Maybe<string>;
    reservation?: Maybe<string>;
    job_kind?: Maybe<string>;
    slurm_job_id?: Maybe<string>;
    output_files?: string[];
    reason?: Maybe<string>;
    exit_code?: Maybe<number>;
    signal?: Maybe<number>;
    restarts?: number;

    array?: Maybe<{ indices: string; failed?: string }>;
    array_job_id?: Maybe<string>;
    array_index?: Maybe<number>;
    tally?: Maybe<{ total?: Maybe<number>; completed?: number; failed?: number; running?: number }>;

    submit_usec?: number;
    start_usec?: Maybe<number>;
    end_usec?: Maybe<number>;
    elapsed_usec?: Maybe<number>;
    suspended_usec?: Maybe<number>;
    time_limit_usec?: Maybe<number>;

    cpus?: string;
    allocated_cpus?: number;
    gpus?: string[];
    memory_limit_bytes?: Maybe<number>;
    memory_reserved_bytes?: Maybe<number>;
    gpu_memory_limit_bytes?: Maybe<number>;
    gpu_memory_total_bytes?: Maybe<number>;
    gpu_share?: Maybe<number>;
    asked?: Maybe<{ gpu_memory_bytes?: Maybe<number> }>;

    cpu_user_usec?: Maybe<number>;
    cpu_system_usec?: Maybe<number>;
    memory_anon_bytes?: Maybe<number>;
    memory_anon_peak_bytes?: Maybe<number>;
    gpu_percent?: Maybe<number>;
    gpu_memory_bytes?: Maybe<number>;
    gpu_use?: { gpu: string; percent?: Maybe<number>; memory_bytes?: Maybe<number> }[];
    gpu_idle_usec?: Maybe<number>;
    gpu_busy_percent?: Maybe<number>;
    gpu_memory_peak_bytes?: Maybe<number>;
    energy_joules?: Maybe<number>;
    samples?: Maybe<{
        interval_usec: number;
        millicpus?: Series;
        memory_bytes?: Series;
        milliwatts?: Series;
        gpu_percent?: Series;
        gpu_memory_bytes?: Series;
    }>;

    estimated_start_usec?: Maybe<number>;
    held?: boolean;
    held_by_admin?: boolean;
    first?: boolean;
    requested_cpus?: number;
    requested_gpus?: number;
    requested_memory_bytes?: Maybe<number>;

    /** Only from "corral report". */
    suggested_flags?: string;
}

interface Gpu {
    name: string;
    pci_address: string;
    model: Maybe<string>;
    memory_bytes: Maybe<number>;
    is_part: boolean;
    withheld: Maybe<string>;
}

interface Reservation {
    name: string;
    start_usec: number;
    end_usec: number;
    whole_node: boolean;
    amounts: { kind: string; count: number }[];
}

interface Holder {
    id: string;
    cpus: string;
    gpus: string[];
    memory_bytes: Maybe<number>;
    /** With it, `gpus` names a card once for each share of that size. */
    gpu_memory_bytes: Maybe<number>;
}

/** The answer of GetNode. */
interface NodeReport {
    node: string;
    state: "up" | "draining" | "drained";
    drain_reason: Maybe<string>;
    planned_drain_reason: Maybe<string>;
    planned_drain_usec: Maybe<number>;
    pending_jobs: number;
    topology: { cpus: string; packages: string[]; numa_nodes: { memory_bytes: number }[] };
    reserved_cpus: string;
    gpus: Gpu[];
    withheld_gpus: Gpu[];
    gpu_outsiders: { gpu: string; pid: number }[];
    holders: Holder[];
    faults: { subject: string; message: string }[];
    reservations: Reservation[];
    steps_ended: Record<string, number>;
}

interface Meter {
    name: string;
    health: string;
    last_error: Maybe<string>;
    power_watts: Maybe<number>;
    pci_address: Maybe<string>;
    gpu_busy_percent: Maybe<number>;
    gpu_memory_bytes: Maybe<number>;
}

/** The answer of the energy service's Describe. */
interface EnergyReport {
    source: Maybe<string>;
    power_watts: Maybe<number>;
    meters: Meter[];
    accounts: { id: string; power_watts: Maybe<number> }[];
}

/** A row of "corral acct --group-by ... --json". */
interface Total {
    user?: string;
    account?: string;
    day?: string;
    month?: string;
    started_jobs: number;
    allocated_cpu_hours: number;
    used_cpu_hours: Maybe<number>;
    unused_cpu_hours: Maybe<number>;
    gpu_hours: number;
    unused_gpu_hours: Maybe<number>;
    unused_memory_gib_hours: Maybe<number>;
    energy_kwh: Maybe<number>;
    wait_hours: number;
    longest_wait_hours: number;
}

/** What a running job used at one moment of its life. */
interface Reading {
    usec: number;
    cpus: Maybe<number>;
    memory: Maybe<number>;
    gpu: Maybe<number>;
    gpuMemory: Maybe<number>;
    watts: Maybe<number>;
}

/** What h() takes as content. Strings only ever become text. */
type Content = Node | string | false | null | undefined | Content[];

/** The options in the page's address. */
type Options = Record<string, string>;

interface View {
    /** Fetches what it shows, and gives the milliseconds until it should do so again. */
    load(node: NodeReport): Promise<number>;
    /** It may be called before the first load has ended. */
    draw(node: NodeReport): Content;
    close?(): void;
}
