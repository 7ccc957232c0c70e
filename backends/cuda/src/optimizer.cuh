/* Rules S7 to S9, by a team of threads on one row, in float32. */
#ifndef TC_CUDA_OPTIMIZER_CUH
#define TC_CUDA_OPTIMIZER_CUH

#include "store.cuh"

namespace tc {

inline __device__ float score(const tc_table_config &config, float show, float click) {
    return config.nonclk_coeff * (show - click) + config.clk_coeff * click;
}

/* `embed_w` or `embedx`. A member has every team.size-th weight, with its state, to itself. */
struct Weights {
    Team team;
    unsigned count;    /* that are updated; with 0, nothing is written */
    unsigned capacity; /* that the state is laid out for */
    float *values, *state;
    const float *gradient;
    float divisor;
    float rate, initial_g2sum, least, most;
    float *common;         /* the end of the state, which all these weights share */
    Pack<float, 4> before; /* what that held; member 0 overwrites it */

    __device__ float u(unsigned i) const {
        return load(gradient + i) / divisor;
    }

    /* Of term(u). The whole warp must make this call, unless the team is one thread. */
    template <class Term>
    __device__ float mean(const Term &term) const {
        float sum = 0;
        for (unsigned i = team.member(); i < count; i += team.size)
            sum += term(u(i));
        return team_reduce(team, sum, Plus{}) / static_cast<float>(count);
    }

    /* Adds step(i, u) to each weight, and clamps it. A NaN stays. */
    template <class Step>
    __device__ void move(const Step &step) const {
        for (unsigned i = team.member(); i < count; i += team.size) {
            float w = load(values + i) + step(i, u(i));
            w = w < least ? least : w;
            store(values + i, w > most ? most : w);
        }
    }

    __device__ void set_common(int index, float value) const {
        if (count && team.member() == 0)
            store(common + index, value);
    }
};

/* ---- Rule S9 ---- */

constexpr float EPSILON = 1e-8F;

inline __device__ float adagrad_rate(const Weights &w, float g2sum) {
    return w.rate * sqrtf(w.initial_g2sum / (w.initial_g2sum + g2sum));
}

inline __device__ void adagrad(const Weights &w, bool is_v2) {
    float g2sum = w.before.at[0] + w.mean([](float u) { return u * u; });
    float rate = is_v2 ? w.rate / (sqrtf(g2sum) + EPSILON) : adagrad_rate(w, w.before.at[0]);
    w.move([&](unsigned, float u) { return u * rate; });
    w.set_common(0, g2sum);
}

inline __device__ void std_adagrad(const Weights &w) {
    w.move([&](unsigned i, float u) {
        float g2sum = load(w.state + i);
        store(w.state + i, g2sum + u * u);
        return u * adagrad_rate(w, g2sum);
    });
}

inline __device__ float blend(float beta, float old, float next) {
    return beta * old + (1 - beta) * next;
}

/* Gives this update's rate, and moves p1 and p2 on. They are common[at] and the next. */
inline __device__ float adam_rate(const Weights &w, int at, float beta1, float beta2) {
    float p1 = w.before.at[at], p2 = w.before.at[at + 1];
    w.set_common(at, p1 * beta1);
    w.set_common(at + 1, p2 * beta2);
    return w.rate * sqrtf(1 - p2) / (1 - p1);
}

inline __device__ void adam(const Weights &w, float beta1, float beta2) {
    float rate = adam_rate(w, 0, beta1, beta2);
    w.move([&](unsigned i, float u) {
        float m = blend(beta1, load(w.state + i), u);
        float v = blend(beta2, load(w.state + w.capacity + i), u * u);
        store(w.state + i, m);
        store(w.state + w.capacity + i, v);
        return rate * (m / (sqrtf(v) + EPSILON));
    });
}

inline __device__ void shared_adam(const Weights &w, float beta1, float beta2) {
    float rate = adam_rate(w, 2, beta1, beta2);
    auto m = [&](float u) { return blend(beta1, w.before.at[0], u); };
    auto v = [&](float u) { return blend(beta2, w.before.at[1], u * u); };
    w.move([&](unsigned, float u) { return rate * (m(u) / (sqrtf(v(u)) + EPSILON)); });
    w.set_common(0, w.mean(m));
    w.set_common(1, w.mean(v));
}

/* ---- One row ---- */

/* All occurrences of a key. A team that has none gets {}. */
struct Update {
    float *row;
    uint64_t key;
    float *merged; /* a slot's columns, summed and scaled */
    int32_t slot, size;
};

struct Optimizer {
    tc_table_config config;
    tc_row_layout layout;
    const float *new_row;

    /* The whole block must make this call. */
    __device__ void apply(Team team, const Update &update) const {
        bool creates = false;
        Weights embedx = {team};
        if (update.row) {
            if (load(update.row + TC_ROW_HAS_EMBEDX) != 0)
                embedx = weights_of(team, update, true);
            else
                creates = score(config, total(update, TC_SLOT_SHOW),
                                total(update, TC_SLOT_CLICK)) >= config.mf_create_thresholds;
        }
        __syncthreads(); /* every member has read what member 0 now overwrites */
        if (update.row && team.member() == 0) {
            record(update);
            train(weights_of(Team{1, 1}, update, false));
        }
        train(embedx);
        if (creates)
            create_embedx(team, update);
    }

  private:
    /* `show` or `click` after the push. */
    __device__ static float total(const Update &update, int column) {
        static_assert(+TC_SLOT_SHOW == +TC_ROW_SHOW && +TC_SLOT_CLICK == +TC_ROW_CLICK);
        return load(update.row + column) + load(update.merged + column);
    }

    /* Rule S7. */
    __device__ void record(const Update &update) const {
        float *row = update.row;
        float gain =
            score(config, load(update.merged + TC_SLOT_SHOW), load(update.merged + TC_SLOT_CLICK));
        store(row + TC_ROW_SHOW, total(update, TC_SLOT_SHOW));
        store(row + TC_ROW_CLICK, total(update, TC_SLOT_CLICK));
        store(row + TC_ROW_DELTA_SCORE, load(row + TC_ROW_DELTA_SCORE) + gain);
        store(row + TC_ROW_SLOT, static_cast<float>(update.slot));
        store(row + TC_ROW_UNSEEN_DAYS, 0.0F);
    }

    /* Rule S8. A draw depends on the key and the column alone, so it is the same in every run. */
    __device__ void create_embedx(Team team, const Update &update) const {
        constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
        if (team.member() == 0)
            store(update.row + TC_ROW_HAS_EMBEDX, 1.0F);
        for (int i = team.member(); i < config.embedx_dim; i += team.size) {
            uint64_t bits = scramble(scramble(update.key) + GOLDEN_RATIO * (i + 1));
            float draw = static_cast<float>((bits >> 40) + 1) * 0x1p-24F;
            store(update.row + TC_ROW_EMBEDX + i, draw * config.mf_initial_range);
        }
        for (int i = layout.embedx_state + team.member(); i < layout.width; i += team.size)
            store(update.row + i, load(new_row + i));
    }

    __device__ bool is(tc_optimizer one, tc_optimizer other) const {
        return config.optimizer == one || config.optimizer == other;
    }

    __device__ float rate_for(int32_t slot, bool is_embedx) const {
        if (is(TC_ADAGRAD, TC_ADAGRAD_V2))
            return static_cast<float>(slot) == config.nodeid_slot ? config.mf_learning_rate
                                                                  : config.feature_learning_rate;
        return is_embedx && is(TC_SGD, TC_STD_ADAGRAD) ? config.mf_learning_rate
                                                       : config.learning_rate;
    }

    __device__ int common_count() const {
        if (is(TC_ADAM, TC_SHARED_ADAM))
            return config.optimizer == TC_ADAM ? 2 : 4;
        return is(TC_ADAGRAD, TC_ADAGRAD_V2) ? 1 : 0;
    }

    __device__ Weights weights_of(Team team, const Update &update, bool is_embedx) const {
        bool is_mf = is_embedx || !is(TC_SGD, TC_STD_ADAGRAD);
        bool skips_division =
            config.optimizer == TC_SGD || (config.multi_node && is(TC_ADAGRAD, TC_ADAGRAD_V2));
        Weights w = {team};
        w.count = is_embedx ? update.size - TC_SLOT_EMBEDX : 1;
        w.capacity = is_embedx ? config.embedx_dim : 1;
        w.values = update.row + (is_embedx ? TC_ROW_EMBEDX : TC_ROW_EMBED_W);
        w.state = update.row + (is_embedx ? layout.embedx_state : layout.embed_state);
        w.gradient = update.merged + (is_embedx ? TC_SLOT_EMBEDX : TC_SLOT_EMBED_W);
        w.divisor = skips_division ? 1 : load(update.merged + TC_SLOT_SHOW);
        w.rate = rate_for(update.slot, is_embedx);
        w.initial_g2sum = is_mf ? config.mf_initial_g2sum : config.initial_g2sum;
        w.least = is_mf ? config.mf_min_bound : config.min_bound;
        w.most = is_mf ? config.mf_max_bound : config.max_bound;
        w.common = update.row + (is_embedx ? layout.width : layout.embedx_state) - common_count();
        w.before = load_pack<4>(w.common, 1, common_count());
        return w;
    }

    __device__ void train(const Weights &w) const {
        switch (config.optimizer) {
        case TC_SGD:
            return w.move([&](unsigned, float u) { return w.rate * u; });
        case TC_ADAGRAD:
        case TC_ADAGRAD_V2:
            return adagrad(w, config.optimizer == TC_ADAGRAD_V2);
        case TC_STD_ADAGRAD:
            return std_adagrad(w);
        case TC_ADAM:
            return adam(w, config.beta1_decay_rate, config.beta2_decay_rate);
        case TC_SHARED_ADAM:
            return shared_adam(w, config.beta1_decay_rate, config.beta2_decay_rate);
        }
    }
};

} // namespace tc

#endif
