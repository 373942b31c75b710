/* Stands in for NVIDIA's library. GPU 0 counts energy at 300 W, GPU 1 is too old to count and
 * draws 100 W, and GPU 2 has fallen off the bus. GPU 3 is split into the MIG instances 100 and 102,
 * and is found only by its address. Files named /run/gpu-* change what happens. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, GPU_IS_LOST = 15 };
enum { FIRST_INSTANCE = 100, MOST_USERS = 1024 };

struct pci_info {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};

/* It stands for /dev/nvidiactl, which is open from the first start to the last shutdown. */
static int control;
static int holders;

int nvmlInit_v2(void) {
    while (access("/run/gpu-hang", F_OK) == 0)
        sleep(1);
    if (holders++ == 0)
        control = open("/dev/zero", O_RDONLY);
    return SUCCESS;
}
int nvmlShutdown(void) {
    if (--holders == 0)
        close(control);
    return SUCCESS;
}
const char* nvmlErrorString(int status) {
    return status == GPU_IS_LOST ? "GPU is lost" : "?";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = 3;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, uintptr_t* gpu) {
    *gpu = index;
    return index == 2 && access("/run/gpu-found", F_OK) < 0 ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, uintptr_t* gpu) {
    unsigned bus = 0;
    return sscanf(address, "0000:%x:00.0", &bus) == 1
               ? nvmlDeviceGetHandleByIndex_v2(bus - 0x3b, gpu)
               : NOT_FOUND;
}

int nvmlDeviceGetName(uintptr_t gpu, char* name, unsigned size) {
    snprintf(name, size, "%s%s", gpu == 1 ? "Tesla P100-PCIE-16GB" : "NVIDIA A100-SXM4-40GB",
             gpu < FIRST_INSTANCE    ? ""
             : gpu == FIRST_INSTANCE ? " MIG 3g.20gb"
                                     : " MIG 1g.5gb");
    return SUCCESS;
}

int nvmlDeviceGetUUID(uintptr_t gpu, char* uuid, unsigned size) {
    snprintf(uuid, size, "%s-%u", gpu < FIRST_INSTANCE ? "GPU" : "MIG", (unsigned)gpu);
    return SUCCESS;
}

int nvmlDeviceGetMigMode(uintptr_t gpu, unsigned* current, unsigned* pending) {
    *current = *pending = gpu == 3;
    return gpu == 1 ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(uintptr_t gpu, unsigned* count) {
    *count = gpu == 3 ? 7 : 0;
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(uintptr_t gpu, unsigned index, uintptr_t* instance) {
    *instance = FIRST_INSTANCE + index;
    return gpu == 3 && (index == 0 || index == 2) ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(uintptr_t instance, unsigned* id) {
    *id = instance == FIRST_INSTANCE ? 2 : 7;
    return SUCCESS;
}

int nvmlDeviceGetComputeInstanceId(uintptr_t instance, unsigned* id) {
    *id = 0;
    return instance < FIRST_INSTANCE ? NOT_SUPPORTED : SUCCESS;
}

struct process_v2 {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct user {
    unsigned pid, mebibytes, percent;
};

/* Each process on GPU 0 has a file in /run/gpu-use, named after it, with its MiB and percent. */
static unsigned list_users(uintptr_t gpu, struct user users[MOST_USERS]) {
    while (access("/run/gpu-hang", F_OK) == 0)
        sleep(1);
    DIR* folder = gpu == 0 ? opendir("/run/gpu-use") : NULL;
    unsigned count = 0;
    for (struct dirent* entry; folder && count < MOST_USERS && (entry = readdir(folder));) {
        char path[300];
        struct user* user = &users[count];
        snprintf(path, sizeof path, "/proc/%s/exe", entry->d_name);
        struct stat unused;
        if (sscanf(entry->d_name, "%u", &user->pid) != 1 || lstat(path, &unused) < 0)
            continue;
        snprintf(path, sizeof path, "/run/gpu-use/%s", entry->d_name);
        FILE* file = fopen(path, "r");
        count += file && fscanf(file, "%u %u", &user->mebibytes, &user->percent) == 2;
        if (file)
            fclose(file);
    }
    if (folder)
        closedir(folder);
    return count;
}

int nvmlDeviceGetComputeRunningProcesses_v2(uintptr_t gpu, unsigned* count,
                                            struct process_v2* processes) {
    struct user users[MOST_USERS];
    const unsigned room = *count;
    *count = list_users(gpu, users);
    for (unsigned each = 0; each < *count && each < room; ++each)
        processes[each] = (struct process_v2){
            users[each].pid, (unsigned long long)users[each].mebibytes << 20, ~0U, ~0U};
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

struct process_sample {
    unsigned pid;
    unsigned long long time;
    unsigned compute, memory, encoder, decoder;
};

int nvmlDeviceGetProcessUtilization(uintptr_t gpu, struct process_sample* samples, unsigned* count,
                                    unsigned long long since) {
    struct user users[MOST_USERS];
    const unsigned room = *count;
    *count = 0;
    for (unsigned each = list_users(gpu, users); each-- > 0;)
        if (users[each].percent > 0 && (*count)++ < room)
            samples[*count - 1] =
                (struct process_sample){users[each].pid, since + 1, users[each].percent, 0, 0, 0};
    return *count == 0 ? NOT_FOUND : *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, uintptr_t* gpu) {
    return sscanf(uuid + 4, "%" SCNuPTR, gpu) == 1 ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetPciInfo_v3(uintptr_t gpu, struct pci_info* info) {
    *info = (struct pci_info){.bus = 0x3b + gpu};
    return SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(uintptr_t gpu, unsigned long long* millijoules) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules = 300 * (now.tv_sec * 1000000 + now.tv_nsec / 1000) / 1000;
    return gpu == 0 ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetPowerUsage(uintptr_t gpu, unsigned* milliwatts) {
    *milliwatts = gpu == 1 ? 100000 : 1;
    return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(uintptr_t gpu, unsigned gpu_and_memory[2]) {
    struct user users[MOST_USERS];
    gpu_and_memory[0] = gpu == 0 && access("/run/gpu-idle", F_OK) < 0 ? 75 : 0;
    for (unsigned each = list_users(gpu, users); each-- > 0;)
        gpu_and_memory[0] += users[each].percent;
    gpu_and_memory[1] = 10;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(uintptr_t gpu, unsigned long long total_free_used[3]) {
    total_free_used[0] = (gpu < FIRST_INSTANCE ? 8ULL : gpu == FIRST_INSTANCE ? 4ULL : 1ULL) << 30;
    total_free_used[2] = gpu == 0 ? 4ULL << 30 : 0;
    total_free_used[1] = total_free_used[0] - total_free_used[2];
    return SUCCESS;
}

struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

/* GPU 1's driver is too old for it. */
int nvmlDeviceGetMemoryInfo_v2(uintptr_t gpu, struct memory_v2* memory) {
    if (gpu != 0 || memory->version != (sizeof *memory | 2U << 24))
        return NOT_SUPPORTED;
    *memory = (struct memory_v2){memory->version, 8ULL << 30, 1ULL << 30, 4ULL << 30, 4ULL << 30};
    return SUCCESS;
}
