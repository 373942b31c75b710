// The part of Cockpit's base1/cockpit.js that the page uses.

interface CockpitError {
    /** Of a D-Bus error. */
    name?: string;
    problem?: string | null;
    message: string;
}

interface CockpitProcess {
    then(done: (output: string) => void, failed: (error: CockpitError) => void): void;
    stream(each: (text: string) => void): CockpitProcess;
    input(text: string): CockpitProcess;
    close(problem?: string): void;
}

interface CockpitSpawnOptions {
    superuser?: "require";
    directory?: string;
    environ?: string[];
    err?: "out" | "message";
}

interface CockpitBus {
    call(path: string, iface: string, method: string, args: unknown[],
         options: { type: string; name?: string }): Promise<any[]>;
    proxy(iface: string, path: string): {
        Current?: string;
        wait(): Promise<void>;
        addEventListener(event: "changed", listener: () => void): void;
    };
    close(): void;
}

interface CockpitUser {
    id: number;
    name: string;
    home: string;
}

declare const cockpit: {
    hidden: boolean;
    location: {
        path: string[];
        options: Record<string, string | string[] | undefined>;
        go(path: string[], options?: Record<string, string>): void;
        replace(path: string[], options?: Record<string, string>): void;
        encode(path: string[], options?: Record<string, string>): string;
    };
    addEventListener(event: "locationchanged" | "visibilitychange", listener: () => void): void;
    dbus(name: string | null, options?: { bus?: string; superuser?: "require" }): CockpitBus;
    file(path: string): { read(): Promise<string | null>; close(): void };
    spawn(command: string[], options?: CockpitSpawnOptions): CockpitProcess;
    user(): Promise<CockpitUser>;
};
