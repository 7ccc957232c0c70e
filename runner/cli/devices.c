/* --devices: the same backend on several cards. */
#include "cli/run.h"
#include "results/agreement.h"

#include <string.h>

static const char device_option[] = "device=";

int tc_check_devices(tc_command *command) {
    const tc_words *devices = &command->devices;
    int count = (int)devices->count;
    if (count == 0)
        return TC_EXIT_PASSED;
    for (size_t i = 0; i < command->options.count; i++)
        if (strncmp(command->options.items[i], device_option, strlen(device_option)) == 0)
            return tc_complain(TC_EXIT_USAGE, "give either --devices or --option %s",
                               command->options.items[i]);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (strcmp(devices->items[i], devices->items[j]) == 0)
                return tc_complain(TC_EXIT_USAGE,
                                   "--devices names %s twice; --jobs puts more workers on each",
                                   devices->items[i]);
    if (!command->jobs_given)
        command->jobs = (command->jobs + count - 1) / count * count;
    if (command->jobs < count)
        return tc_complain(TC_EXIT_USAGE,
                           "--jobs %d leaves some of the %d devices without a worker",
                           command->jobs, count);
    return TC_EXIT_PASSED;
}

static tc_device plan_device(const tc_command *command, const char *name) {
    tc_device device = {name, *command};
    if (!name)
        return device;
    tc_words *options = &device.command.options;
    *options = (tc_words){0};
    for (size_t i = 0; i < command->options.count; i++)
        TC_PUSH(command->arena, options->items, options->count, command->options.items[i]);
    TC_PUSH(command->arena, options->items, options->count,
            tc_format(command->arena, "%s%s", device_option, name));
    return device;
}

static int start_device(tc_run *run, int number) {
    const tc_command *command = run->command;
    tc_device *device = &run->devices[number];
    *device = plan_device(command, command->devices.count ? command->devices.items[number] : NULL);
    int status = tc_start_backend(&device->command, &device->launch, &run->workers[number]);
    if (status != TC_EXIT_PASSED)
        return device->name ? tc_complain(status, "that was on the device %s", device->name)
                            : status;
    tc_report own = tc_open_report(command, &run->suite, &run->workers[number].hello);
    if (number == 0)
        run->report = own;
    tc_error error;
    if (tc_check_agreement(&run->report, &own, &error) != TC_OK)
        return tc_complain(TC_EXIT_NOTHING, "the devices %s and %s cannot share a report: %s",
                           run->devices->name, device->name, error.message);
    run->report.backend = tc_join_backends(command->arena, &run->report.backend, &own.backend);
    return TC_EXIT_PASSED;
}

int tc_start_devices(tc_run *run) {
    const tc_command *command = run->command;
    run->device_count = command->devices.count ? (int)command->devices.count : 1;
    run->devices = TC_NEW(command->arena, tc_device, run->device_count);
    run->workers = TC_NEW(command->arena, tc_process, command->jobs);
    int status = TC_EXIT_PASSED;
    for (int i = 0; i < run->device_count && status == TC_EXIT_PASSED; i++)
        status = start_device(run, i);
    return status;
}
