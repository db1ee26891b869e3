// Tells a core's own memory from the host's, though here both lie in one process.
#pragma once

#include <link.h>
#include <pthread.h>

#include <cstdint>
#include <vector>

namespace ascend_sim {

struct AddressRange {
    uintptr_t start = 0;
    size_t size = 0;

    bool Holds(const void* pointer) const { return reinterpret_cast<uintptr_t>(pointer) - start < size; }
};

// One core's.
class OwnMemory {
public:
    enum class Kind { FOREIGN, STACK, PRIVATE, GLOBAL };

    // `hostBuild` and `deviceBuild` are the addresses at which those libraries are loaded.
    void Start(uintptr_t hostBuild, uintptr_t deviceBuild)
    {
        pthread_attr_t attributes;
        void* lowest;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstack(&attributes, &lowest, &stack.size);
        pthread_attr_destroy(&attributes);
        stack.start = reinterpret_cast<uintptr_t>(lowest);
        host = hostBuild, device = deviceBuild;
    }

    // From what has been found so far, which is quick.
    Kind Known(const void* pointer) const
    {
        if (stack.Holds(pointer)) return Kind::STACK;
        for (const Found& each : found) {
            if (each.range.Holds(pointer)) return each.kind;
        }
        return Kind::FOREIGN;
    }

    // Looks among the segments of the loaded libraries. What the host's build has is the host's.
    Kind Search(const void* pointer)
    {
        wanted = pointer;
        dl_iterate_phdr([](dl_phdr_info* library, size_t, void* self) { return static_cast<OwnMemory*>(self)->SearchIn(*library); }, this);
        return Known(pointer);
    }

private:
    struct Found {
        AddressRange range;
        Kind kind;
    };

    int SearchIn(const dl_phdr_info& library)
    {
        // Constants that hold addresses are writable only until they are relocated. Their header comes later.
        for (int place = library.dlpi_phnum - 1; place >= 0 && library.dlpi_addr != host; --place) {
            const auto& segment = library.dlpi_phdr[place];
            const bool isLocal = segment.p_type == PT_TLS && library.dlpi_tls_data != nullptr;
            const uintptr_t start = isLocal ? reinterpret_cast<uintptr_t>(library.dlpi_tls_data) : library.dlpi_addr + segment.p_vaddr;
            const AddressRange range{start, segment.p_memsz};
            if ((isLocal || segment.p_type == PT_LOAD || segment.p_type == PT_GNU_RELRO) && range.Holds(wanted)) {
                const bool isGlobal = library.dlpi_addr == device && segment.p_type == PT_LOAD && segment.p_flags & PF_W;
                found.push_back({range, isGlobal ? Kind::GLOBAL : Kind::PRIVATE});
                return 1;
            }
        }
        return 0;
    }

    AddressRange stack;
    uintptr_t host = 0, device = 0;
    std::vector<Found> found;
    const void* wanted = nullptr;
};

}  // namespace ascend_sim
