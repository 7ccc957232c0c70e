/* What no case can show: the same bits in any order of threads, and a table that cannot grow. */
#include <tc/sdk.h>

#include <dlfcn.h>

#include <cstring>
#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <vector>

extern "C" {
#include <tc/catalogue.h>
#include <tc/test.h>
}

namespace {

const tc_backend *backend;
tc_error error;
tc_arena arena;
const tc_tensor *output;

#define MUST(call) ck_assert_msg((call) == TC_OK, "%s", error.message)

void open_with_seed(const char *seed) {
    static tc_option option;
    static const tc_setup setup = {sizeof setup, TC_ABI_VERSION, 1, &option};
    option = {"seed", seed};
    void *module = dlopen(MODULE, RTLD_NOW);
    ck_assert_msg(module, "%s", dlerror());
    MUST(reinterpret_cast<tc_backend_opener>(dlsym(module, "tc_backend_open"))(&setup, &backend,
                                                                               &error));
}

/* ---- The least that a host must do ---- */

const tc_tensor *allocate(const tc_call *, const tc_type *type) {
    static std::deque<tc_tensor> tensors;
    void *memory = nullptr;
    MUST(backend->memory->allocate(backend->context, tc_bytes(type), &memory, &error));
    return &tensors.emplace_back(tc_tensor_of(type, memory));
}

void run(tc_call *call) {
    tc_host host = {sizeof host};
    host.allocate = allocate;
    host.output = [](const tc_call *of, int32_t, const tc_type *type) {
        return output = allocate(of, type);
    };
    host.release = [](const tc_call *, const tc_tensor *scratch) {
        backend->memory->release(backend->context, scratch->memory);
    };
    call->host = &host;
    MUST(backend->run(backend->context, call, &error));
    call->host = nullptr;
}

const tc_tensor *upload(const tc_type &type, const void *values) {
    const tc_tensor *tensor = allocate(nullptr, &type);
    MUST(backend->memory->upload(backend->context, tensor->memory, 0, values, tc_bytes(&type),
                                 &error));
    return tensor;
}

/* ---- Data whose sums depend on their order ---- */

constexpr int64_t IDS = 5000, HEIGHT = 300, EMBEDX_DIM = 9, SIZE = TC_SLOT_EMBEDX + EMBEDX_DIM;

/* Every other one is the same key. */
const tc_tensor *ids() {
    std::vector<int64_t> values(IDS);
    for (int64_t i = 0; i < IDS; i++)
        values[i] = i % 2 ? 7 : i * i / 3 % HEIGHT;
    return upload({TC_INT64, 2, {IDS, 1}}, values.data());
}

const tc_tensor *gradient(const tc_type &type) {
    std::minstd_rand random;
    std::vector<float> values(tc_numel(&type));
    for (float &value : values)
        value = std::uniform_real_distribution<float>(0.1F, 1)(random);
    return upload(type, values.data());
}

/* ---- Tables ---- */

struct Exported {
    std::vector<uint64_t> order;
    std::map<uint64_t, std::vector<uint32_t>> bits;
};

tc_table create_table(tc_optimizer optimizer, int32_t embedx_dim) {
    tc_table table = {nullptr, tc_default_table_config()};
    table.config.optimizer = optimizer;
    table.config.embedx_dim = embedx_dim;
    table.config.missing_key = TC_MISSING_IS_INSERTED;
    MUST(backend->tables->create(backend->context, &table, &error));
    return table;
}

Exported export_table(const tc_table &table) {
    int64_t count = 0, width = tc_row_layout_of(&table.config).width;
    MUST(backend->tables->count_rows(backend->context, &table, &count, &error));
    Exported result = {std::vector<uint64_t>(count)};
    std::vector<float> rows(count * width);
    MUST(backend->tables->export_rows(backend->context, &table, result.order.data(), rows.data(),
                                      &error));
    for (int64_t i = 0; i < count; i++) {
        std::vector<uint32_t> &bits = result.bits[result.order[i]];
        bits.resize(width);
        memcpy(bits.data(), &rows[i * width], width * sizeof(float));
    }
    return result;
}

void push(const tc_table &table, const tc_tensor *keys) {
    tc_call *call = tc_call_new(&arena, tc_op_find("push_gpups_sparse"));
    call->table = &table;
    tc_call_set_tensor(call, &arena, "ids", keys);
    tc_call_set_tensor(call, &arena, "out_grad",
                       gradient({TC_FLOAT32, 2, {keys->type.shape[0], SIZE}}));
    tc_attr_set_ints(tc_call_edit_attr(call, "size"), &arena, &SIZE, 1);
    *tc_call_set_outputs(call, &arena, 1) = false;
    run(call);
}

Exported train(const char *seed, tc_optimizer optimizer) {
    open_with_seed(seed);
    tc_table table = create_table(optimizer, EMBEDX_DIM);
    for (int step = 0; step < 3; step++) {
        push(table, ids());
        MUST(backend->tables->shrink(backend->context, &table, &error));
    }
    Exported result = export_table(table);
    backend->tables->destroy(backend->context, &table);
    return result;
}

START_TEST(training_gives_the_same_bits_in_any_order_of_threads)
{
    Exported one = train("1", static_cast<tc_optimizer>(_i));
    Exported other = train("2", static_cast<tc_optimizer>(_i));
    ck_assert_msg(one.order != other.order, "the seed should change who wins the atomics");
    ck_assert(one.bits == other.bits);
}
END_TEST

START_TEST(a_table_that_cannot_grow_is_left_as_it_was)
{
    open_with_seed("0");
    tc_table table = create_table(TC_ADAM, TC_MAX_EMBEDX_DIM);
    std::vector<uint64_t> keys(800000); /* whose rows are more than the simulator's 32 GiB */
    std::iota(keys.begin(), keys.end(), 1);
    auto import_first = [&](size_t count) {
        return backend->tables->import_rows(backend->context, &table, static_cast<int64_t>(count),
                                            keys.data(), nullptr, &error);
    };
    MUST(import_first(3));
    Exported before = export_table(table);
    ck_assert_int_eq(import_first(keys.size()), TC_FAILED);
    ck_assert_contains(error.message, "allocating memory for a table");
    ck_assert(export_table(table).bits == before.bits);
    push(table, upload({TC_INT64, 2, {5, 1}}, keys.data()));
    ck_assert_uint_eq(export_table(table).bits.size(), 5);
    backend->tables->destroy(backend->context, &table);
}
END_TEST

/* ---- Dense embeddings ---- */

std::vector<uint32_t> weight_grad(const char *seed) {
    open_with_seed(seed);
    tc_call *call = tc_call_new(&arena, tc_op_find("embedding_grad"));
    tc_call_set_tensor(call, &arena, "x", ids());
    tc_call_set_tensor(call, &arena, "weight", gradient({TC_FLOAT32, 2, {HEIGHT, SIZE}}));
    tc_call_set_tensor(call, &arena, "out_grad", gradient({TC_FLOAT32, 3, {IDS, 1, SIZE}}));
    tc_call_set_outputs(call, &arena, 1);
    run(call);
    std::vector<uint32_t> bits(HEIGHT * SIZE);
    MUST(backend->memory->download(backend->context, output->memory, 0, bits.data(),
                                   tc_bytes(&output->type), &error));
    return bits;
}

START_TEST(embedding_grad_gives_the_same_bits_in_any_order_of_threads)
{ ck_assert(weight_grad("1") == weight_grad("2")); }
END_TEST

} // namespace

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, training_gives_the_same_bits_in_any_order_of_threads, TC_SGD,
                        TC_ADAGRAD_V2 + 1);
    tcase_add_test(tests, a_table_that_cannot_grow_is_left_as_it_was);
    tcase_add_test(tests, embedding_grad_gives_the_same_bits_in_any_order_of_threads);
}
