/* Stands in for NVIDIA's library. GPU 0 counts energy at 300 W, GPU 1 is too old to count and
 * draws 100 W, and GPU 2 has fallen off the bus. */
#include <stdint.h>
#include <time.h>
#include <unistd.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, GPU_IS_LOST = 15 };

struct pci_info {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};

int nvmlInit_v2(void) {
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
    return index == 2 ? GPU_IS_LOST : SUCCESS;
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
    total_free_used[0] = 8ULL << 30;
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
