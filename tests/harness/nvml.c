/* Stands in for NVIDIA's library. GPU 0 counts energy at 300 W, GPU 1 is too old to count and
 * draws 100 W, and GPU 2 has fallen off the bus. GPU 3 is split into the MIG instances 100 and 102,
 * and is found only by its address. Files named /run/gpu-* change what happens. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, GPU_IS_LOST = 15 };
enum { FIRST_INSTANCE = 100 };

struct pci_info {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};

int nvmlInit_v2(void) {
    while (access("/run/gpu-hang", F_OK) == 0)
        sleep(1);
    return SUCCESS;
}
int nvmlShutdown(void) {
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

int nvmlDeviceGetComputeRunningProcesses_v2(uintptr_t gpu, unsigned* count,
                                            struct process_v2* processes) {
    FILE* users = gpu == 0 ? fopen("/run/gpu-users", "r") : NULL;
    unsigned found = 0;
    while (users && found < *count && fscanf(users, "%u", &processes[found].pid) == 1)
        ++found;
    if (users)
        fclose(users);
    *count = found;
    return SUCCESS;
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
    gpu_and_memory[0] = gpu == 0 && access("/run/gpu-idle", F_OK) < 0 ? 75 : 0;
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
