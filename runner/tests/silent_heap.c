/* Preloaded, this stands for an allocator that keeps its heap out of glibc's figures. */
#include <malloc.h>

__attribute__((visibility("default"))) struct mallinfo2 mallinfo2(void) {
    return (struct mallinfo2){0};
}
