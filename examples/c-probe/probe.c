// A probe in C, written from wit/probe.wit alone: no SDK, no generated code and no libc.
// It makes a GPU of each line that is a gfx name.
//
// The component model lays a record out as C does a struct. A string or list is a pointer and a
// length, and an option or result is a one-byte tag and then its value.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT(name) __attribute__((export_name("whichgpu:probe/parser@1.0.0#" name)))
#define OPTION(type) struct { bool is_some; type value; }
#define TEXT(literal) ((string){literal, sizeof literal - 1})

typedef struct { const char *bytes; size_t length; } string;
typedef struct { void *items; size_t length; } list;
typedef struct { string name, version, summary; } about;
typedef struct { string kind, message; OPTION(string) hint; } failure;
typedef struct { list gpus, notes, warnings, extra; } findings;
typedef struct { bool is_failure; union { findings found; failure failed; }; } result;

typedef struct {
    list files, links, devices;
    string out, err;
    OPTION(int32_t) status;
    list env, settings, extra;
} evidence;

typedef struct {
    string vendor;
    OPTION(string) arch;
    list features;
    OPTION(string) name, pci;
    OPTION(uint16_t) device_id;
    OPTION(string) uuid;
    OPTION(uint32_t) revision;
    OPTION(string) kind;
    OPTION(uint32_t) compute_units, wavefront;
    OPTION(uint64_t) memory_bytes;
    OPTION(string) driver;
    OPTION(uint32_t) rank, node;
    OPTION(failure) unreachable;
    bool declared;
    list temperatures, extra;
} gpu;

enum { PAGE = 65536 };

// The host asks for room for the evidence. Each call has a fresh instance, so nothing is ever
// freed and new memory is zero.
__attribute__((export_name("cabi_realloc")))
void *allocate(void *old, size_t old_size, size_t alignment, size_t size) {
    static size_t next, end;
    (void)old, (void)old_size;
    if (next == 0) next = end = __builtin_wasm_memory_size(0) * PAGE;
    size_t start = (next + alignment - 1) & -alignment;
    next = start + size;
    if (next > end) {
        size_t pages = (next - end) / PAGE + 1;
        __builtin_wasm_memory_grow(0, pages);
        end += pages * PAGE;
    }
    return (void *)start;
}

// "gfx000" is the CPU.
static bool is_gfx_name(string line) {
    const char *c = line.bytes;
    if (line.length < 6 || line.length > 7 || c[0] != 'g' || c[1] != 'f' || c[2] != 'x' || c[3] == '0') return false;
    for (size_t i = 3; i < line.length; i++)
        if (!(c[i] >= '0' && c[i] <= '9') && !(c[i] >= 'a' && c[i] <= 'f')) return false;
    return true;
}

EXPORT("describe") about *describe(void) {
    static about self;
    self = (about){TEXT("gfx-lines"), TEXT("0.1.0"), TEXT("One gfx name on each line")};
    return &self;
}

EXPORT("parse") result *parse(evidence *given) {
    static result answer;
    list *gpus = &answer.found.gpus;
    for (size_t start = 0, end; start < given->out.length; start = end + 1) {
        for (end = start; end < given->out.length && given->out.bytes[end] != '\n';) end++;
        string line = {given->out.bytes + start, end - start};
        if (!is_gfx_name(line)) continue;
        // Nothing else is allocated in between, so these form an array.
        gpu *found = allocate(NULL, 0, _Alignof(gpu), sizeof(gpu));
        if (gpus->length++ == 0) gpus->items = found;
        found->vendor = TEXT("amd");
        found->arch.is_some = true;
        found->arch.value = line;
    }
    if (gpus->length == 0)
        answer = (result){true, .failed = {.kind = TEXT("unrecognized"), .message = TEXT("no line is a gfx name")}};
    return &answer;
}
