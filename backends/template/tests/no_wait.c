/* Linked in place of toy_synchronize, it makes a backend that forgets to wait for its stream. */
void __wrap_toy_synchronize(void) {}
