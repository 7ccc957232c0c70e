#include "fiber.h"

#include <sys/mman.h>

/* These exist only in a process that runs under AddressSanitizer. */
extern "C" {
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
OPTIONAL void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
OPTIONAL void __asan_unpoison_memory_region(const volatile void *address, size_t size);
}

namespace sim {
namespace {

namespace context = boost::context::detail;

/* With the guard at its bottom. An odd number of pages spreads the stacks over the cache. */
constexpr size_t STACK = size_t{196} << 10;
constexpr size_t GUARD = size_t{64} << 10;

void leave(void **fake_stack, const void *to_stack, size_t to_size) {
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(fake_stack, to_stack, to_size);
}

void arrive(void *fake_stack, const void **from_stack, size_t *from_size) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, from_stack, from_size);
}

} // namespace

Fiber::Fiber(void (*run)()) : body(run) {
    void *range = mmap(nullptr, STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (range == MAP_FAILED)
        return;
    stack = static_cast<char *>(range);
    mprotect(stack, GUARD, PROT_NONE);
    other = context::make_fcontext(stack + STACK, STACK - GUARD, enter);
}

Fiber::~Fiber() {
    if (!stack)
        return;
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(stack, STACK);
    munmap(stack, STACK);
}

void Fiber::enter(context::transfer_t from) {
    auto *self = static_cast<Fiber *>(from.data);
    arrive(nullptr, &self->caller_stack, &self->caller_size);
    self->other = from.fctx;
    self->body();
}

void Fiber::resume() {
    void *fake_stack = nullptr;
    leave(&fake_stack, stack, STACK);
    other = context::jump_fcontext(other, this).fctx;
    arrive(fake_stack, nullptr, nullptr);
}

void Fiber::yield() {
    void *fake_stack = nullptr;
    leave(&fake_stack, caller_stack, caller_size);
    other = context::jump_fcontext(other, nullptr).fctx;
    arrive(fake_stack, &caller_stack, &caller_size);
}

} // namespace sim
