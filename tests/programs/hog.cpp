// hog MEBIBYTES [hold]: touches that much memory and prints "ready". With "hold" it keeps the
// memory until its stdin ends; otherwise it exits at once.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

int main(int argc, char** argv) {
    if (argc < 2)
        return 2;
    const size_t size = std::strtoul(argv[1], nullptr, 10) << 20;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    for (size_t at = 0; at < size; at += 4096)
        static_cast<volatile char*>(memory)[at] = 1;
    if (write(STDOUT_FILENO, "ready\n", 6) != 6)
        return 1;
    for (char byte = 0; argc > 2 && read(STDIN_FILENO, &byte, 1) > 0;) {
    }
}
