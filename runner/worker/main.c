#include "worker/worker.h"

int main(int argc, char **argv) {
    return tc_worker_main(argc, argv, NULL);
}
