/* A stack of its own for a thread that must wait for others. */
#ifndef TC_SIM_FIBER_H
#define TC_SIM_FIBER_H

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>

namespace sim {

/* It is built on Boost's bare switch, because boost::context::fiber tells AddressSanitizer of its
 * stacks only when it runs on the slow swapcontext. */
class Fiber {
  public:
    /* `run` starts at the first resume, and never returns. A fiber is destroyed without unwinding.
     */
    explicit Fiber(void (*run)());
    ~Fiber();
    Fiber(const Fiber &) = delete;
    Fiber &operator=(const Fiber &) = delete;

    bool has_stack() const {
        return stack != nullptr;
    }
    void resume(); /* from outside, until the fiber yields */
    void yield();  /* from inside */

  private:
    static void enter(boost::context::detail::transfer_t from);

    void (*body)();
    char *stack = nullptr;
    boost::context::detail::fcontext_t other = nullptr; /* whichever side is not running */
    const void *caller_stack = nullptr;
    size_t caller_size = 0;
};

} // namespace sim

#endif
