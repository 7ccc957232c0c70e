#include "loader/npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* NumPy writes under 256 bytes for any array that a case can hold, and itself reads 10,000. */
enum { MAX_HEADER_BYTES = 10000, MAGIC_BYTES = 6 };

/* ---- The header: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } ---- */

static bool take(const char **at, const char *token) {
    *at += strspn(*at, " \t\r\n");
    bool found = strncmp(*at, token, strlen(token)) == 0;
    *at += found ? strlen(token) : 0;
    return found;
}

static tc_status fail_near(const char *at, tc_error *error) {
    return tc_fail(error, "its header is damaged near `%.24s`", at);
}

static tc_status read_kind(const char *code, tc_npy *npy, tc_error *error) {
    static const struct {
        const char *code;
        tc_dtype dtype;
        const char *stand_in;
    } kinds[] = {{"b1", TC_BOOL},
                 {"u1", TC_UINT8},
                 {"i1", TC_INT8},
                 {"i2", TC_INT16},
                 {"i4", TC_INT32},
                 {"i8", TC_INT64},
                 {"f2", TC_FLOAT16},
                 {"f4", TC_FLOAT32},
                 {"f8", TC_FLOAT64},
                 {"c8", TC_COMPLEX64},
                 {"c16", TC_COMPLEX128},
                 {"u2", TC_BFLOAT16, "uint16"},
                 {"V2", TC_BFLOAT16, "void16"}};
    const char *kind = code + (*code && strchr("<>|=", *code));
    npy->is_swapped = *code == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    for (size_t i = 0; i < TC_COUNT(kinds); i++) {
        if (strcmp(kind, kinds[i].code) == 0) {
            npy->type.dtype = kinds[i].dtype;
            npy->stand_in = kinds[i].stand_in;
            return TC_OK;
        }
    }
    if (*kind == 'O')
        return tc_fail(error, "it holds pickled Python objects, as np.save makes of a dict or a "
                              "ragged list; save each array by itself");
    return tc_fail(error, "the suite has no dtype for NumPy's '%s'; convert it with %s", code,
                   strcmp(kind, "u8") ? "astype" : "view(\"int64\"), which keeps the bits");
}

static tc_status read_descr(const char **at, tc_npy *npy, tc_error *error) {
    char code[32];
    if (take(at, "[") || take(at, "("))
        return tc_fail(error, "it has a structured dtype; save each field by itself");
    size_t length = take(at, "'") ? strcspn(*at, "'") : sizeof code;
    if (length >= sizeof code || !(*at)[length])
        return fail_near(*at, error);
    snprintf(code, sizeof code, "%.*s", (int)length, *at);
    *at += length + 1;
    return read_kind(code, npy, error);
}

static tc_status read_order(const char **at, tc_npy *npy, tc_error *error) {
    npy->is_column_major = take(at, "True");
    return npy->is_column_major || take(at, "False") ? TC_OK : fail_near(*at, error);
}

static tc_status read_shape(const char **at, tc_npy *npy, tc_error *error) {
    tc_type *type = &npy->type;
    if (!take(at, "("))
        return fail_near(*at, error);
    for (bool more = true; !take(at, ")"); more = take(at, ",")) {
        if (!more || !isdigit((uint8_t) * *at))
            return fail_near(*at, error);
        if (type->rank == TC_MAX_RANK)
            return tc_fail(error, "its rank is past the limit of %d", TC_MAX_RANK);
        type->shape[type->rank++] = strtoll(*at, (char **)at, 10);
        take(at, "L"); /* of Python 2 */
    }
    return TC_OK;
}

static tc_status read_dictionary(char *text, tc_npy *npy, tc_error *error) {
    static const struct {
        const char *key;
        tc_status (*read)(const char **at, tc_npy *npy, tc_error *error);
    } members[] = {
        {"'descr'", read_descr}, {"'fortran_order'", read_order}, {"'shape'", read_shape}};
    bool seen[TC_COUNT(members)] = {0};
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    const char *at = text;
    for (size_t count = 0; count < TC_COUNT(members); count++) {
        size_t i = take(&at, count ? "," : "{") ? 0 : TC_COUNT(members);
        while (i < TC_COUNT(members) && (seen[i] || !take(&at, members[i].key)))
            i++;
        if (i == TC_COUNT(members) || !take(&at, ":"))
            return fail_near(at, error);
        seen[i] = true;
        TC_TRY(members[i].read(&at, npy, error));
    }
    take(&at, ",");
    return take(&at, "}") && !at[strspn(at, " \t\r\n")] ? TC_OK : fail_near(at, error);
}

static tc_status check_magic(const char *start, size_t got, tc_error *error) {
    if (got == 0)
        return tc_fail(error, "it is empty");
    if (memcmp(start, "\x93NUMPY", got < MAGIC_BYTES ? got : MAGIC_BYTES) == 0)
        return TC_OK;
    const char *what = !strncmp(start, "PK", 2) ? "a zip archive, as of np.savez or torch.save"
                       : start[0] == '\x80'     ? "a pickle, as of paddle.save"
                                                : "no .npy file";
    if (strncmp(start, "version ", strlen("version ")) == 0)
        return tc_fail(error, "it is a pointer of Git LFS; run `git lfs pull`");
    return tc_fail(error, "it is %s; save each array by itself with np.save", what);
}

static tc_status read_header(FILE *file, tc_npy *npy, tc_error *error) {
    char start[MAGIC_BYTES + 2] = {0};
    uint8_t count[4] = {0};
    char text[MAX_HEADER_BYTES + 1] = {0};
    size_t got = fread(start, 1, sizeof start, file);
    TC_TRY(check_magic(start, got, error));
    uint8_t major = (uint8_t)start[MAGIC_BYTES];
    uint8_t minor = (uint8_t)start[MAGIC_BYTES + 1];
    if (got == sizeof start && (major < 1 || major > 3 || minor))
        return tc_fail(error, "it has format version %d.%d, and this runner reads 1.0 to 3.0",
                       major, minor);
    size_t count_bytes = major == 1 ? 2 : 4;
    bool is_whole = got == sizeof start && fread(count, count_bytes, 1, file) == 1;
    size_t length = count[0] | count[1] << 8 | count[2] << 16 | (size_t)count[3] << 24;
    size_t wanted = length < MAX_HEADER_BYTES ? length : MAX_HEADER_BYTES;
    if (!is_whole || fread(text, 1, wanted, file) != wanted)
        return tc_fail(error, "it is truncated within its header");
    npy->header_bytes = (int64_t)(sizeof start + count_bytes + length);
    /* A long header is that of a structured dtype, which is the better thing to be told. */
    TC_TRY(read_dictionary(text, npy, error));
    return length > wanted ? tc_fail(error, "its header is past the limit of 10,000 bytes") : TC_OK;
}

static tc_status check_size(const tc_npy *npy, int64_t file_bytes, tc_error *error) {
    if (!tc_type_is_within_limits(&npy->type))
        return tc_fail(error, "its shape is past the limit of 2^48 elements");
    int64_t needed = (int64_t)tc_bytes(&npy->type);
    int64_t held = file_bytes - npy->header_bytes;
    if (held == needed)
        return TC_OK;
    return tc_fail(
        error, "it has %" PRId64 " bytes of elements where its header says %" PRId64 ": %s", held,
        needed, held < needed ? "it is truncated" : "it is too long; a file holds one array");
}

tc_status tc_npy_open(const char *path, tc_npy *npy, tc_error *error) {
    struct stat about;
    *npy = (tc_npy){path};
    if (stat(path, &about) != 0)
        return tc_fail(error, "%s", strerror(errno));
    if (!S_ISREG(about.st_mode)) /* it is read more than once, and opening a pipe may block */
        return tc_fail(error, "it is not a regular file");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return tc_fail(error, "%s", strerror(errno));
    tc_status status = read_header(file, npy, error);
    fclose(file);
    return status == TC_OK ? check_size(npy, about.st_size, error) : status;
}

/* ---- The elements ---- */

/* A block, with its axes in the file's order: the last runs fastest. */
typedef struct block {
    tc_type whole, part;
    int64_t start[TC_MAX_RANK];
} block;

/* Trailing axes that are taken whole make one run with the axis before them. */
static bool read_runs(FILE *file, int64_t header_bytes, const block *b, char *to) {
    int64_t size = (int64_t)tc_dtype_size(b->part.dtype);
    int inner = b->part.rank ? b->part.rank - 1 : 0;
    while (inner > 0 && b->part.shape[inner] == b->whole.shape[inner])
        inner--;
    int64_t run = tc_extent(&b->part, inner, b->part.rank);
    tc_tensor whole = tc_tensor_of(&b->whole, NULL);
    tc_tensor part = whole;
    part.type = b->part;
    int64_t corner = 0;
    for (int d = 0; d < b->part.rank; d++)
        corner += b->start[d] * whole.strides[d];
    for (int64_t i = 0, count = tc_numel(&b->part); i < count; i += run)
        if (fseeko(file, header_bytes + (corner + tc_position(&part, i)) * size, SEEK_SET) != 0 ||
            fread(to + i * size, (size_t)size, (size_t)run, file) != (size_t)run)
            return false;
    return true;
}

/* Reverses the order of the axes of `from`, which has that type. */
static void transpose(const tc_type *type, const char *from, char *to) {
    size_t size = tc_dtype_size(type->dtype);
    tc_tensor stored = tc_tensor_of(type, NULL);
    tc_tensor view = stored;
    for (int d = 0; d < type->rank; d++) {
        view.type.shape[d] = type->shape[type->rank - 1 - d];
        view.strides[d] = stored.strides[type->rank - 1 - d];
    }
    size_t row = (size_t)type->shape[0];
    size_t stride = (size_t)stored.strides[0];
    for (size_t i = 0, count = (size_t)tc_numel(type); i < count; i += row) {
        size_t first = (size_t)tc_position(&view, (int64_t)i);
        for (size_t j = 0; j < row; j++)
            memcpy(to + (i + j) * size, from + (first + j * stride) * size, size);
    }
}

static void swap_bytes(const tc_type *type, char *elements) {
    size_t size = tc_dtype_size(tc_dtype_table[type->dtype].part);
    for (char *part = elements, *end = elements + tc_bytes(type); part < end; part += size) {
        for (size_t i = 0; i < size / 2; i++) {
            char byte = part[i];
            part[i] = part[size - 1 - i];
            part[size - 1 - i] = byte;
        }
    }
}

static tc_status check_bools(const uint8_t *elements, int64_t count, tc_error *error) {
    for (int64_t i = 0; i < count; i++)
        if (elements[i] > 1)
            return tc_fail(error, "element %" PRId64 " is the byte %d, and a bool is 0 or 1", i,
                           elements[i]);
    return TC_OK;
}

static tc_status read_block(const tc_npy *npy, const block *b, char *to, tc_error *error) {
    FILE *file = fopen(npy->path, "rbe");
    if (!file)
        return tc_fail(error, "%s", strerror(errno));
    tc_status status = TC_OK;
    if (!read_runs(file, npy->header_bytes, b, to))
        status = tc_fail(error, "%s", feof(file) ? "it has just been truncated" : strerror(errno));
    fclose(file);
    return status;
}

tc_status tc_npy_read(const tc_npy *npy, const int64_t *start, const int64_t *shape, void *elements,
                      tc_error *error) {
    int rank = npy->type.rank;
    bool is_reversed = npy->is_column_major && rank > 1;
    block b = {npy->type, npy->type};
    for (int d = 0; d < rank; d++) {
        int axis = is_reversed ? rank - 1 - d : d;
        b.whole.shape[d] = npy->type.shape[axis];
        b.part.shape[d] = shape[axis];
        b.start[d] = start[axis];
    }
    tc_arena scratch = {0};
    char *as_stored = is_reversed ? tc_arena_try(&scratch, tc_bytes(&b.part)) : elements;
    tc_status status = as_stored ? read_block(npy, &b, as_stored, error)
                                 : tc_fail(error, "there is no memory to reorder it");
    if (status == TC_OK && is_reversed)
        transpose(&b.part, as_stored, elements);
    tc_arena_free(&scratch);
    TC_TRY(status);
    if (npy->is_swapped)
        swap_bytes(&b.part, elements);
    return b.part.dtype == TC_BOOL ? check_bools(elements, tc_numel(&b.part), error) : TC_OK;
}
