// Runs the kernel that its argument names on the host, from standard input to standard output.
// Work items are coroutines that take turns from one barrier to the next.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>

#include "shape.h"

static uint32_t in[WORDS], out[WORDS], group, item, finished;
static void (*kernel)(const uint32_t *, uint32_t *);
static ucontext_t scheduler, items[GROUP_SIZE];
static char stacks[GROUP_SIZE][1 << 16];

uint32_t host_local_id(void) { return item; }
uint32_t host_group_id(void) { return group; }
void synchronize(void) { swapcontext(&items[item], &scheduler); }

uint32_t from_lane(uint32_t value, uint32_t lane) {
    static uint32_t passed[GROUP_SIZE];
    passed[item] = value;
    synchronize();
    value = passed[item / WAVE * WAVE + lane % WAVE];
    synchronize();
    return value;
}

static void run_item(void) {
    kernel(in, out);
    finished++;
}

int main(int count, char **arguments) {
    kernel = count == 2 ? dlsym(dlopen(NULL, RTLD_NOW), arguments[1]) : NULL;
    if (!kernel || fread(in, sizeof in, 1, stdin) != 1)
        return 1;
    for (group = 0; group < GROUPS; group++) {
        for (item = 0; item < GROUP_SIZE; item++) {
            getcontext(&items[item]);
            items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = sizeof stacks[item]};
            items[item].uc_link = &scheduler;
            makecontext(&items[item], run_item, 0);
        }
        for (finished = 0; finished < GROUP_SIZE;)
            for (item = 0; item < GROUP_SIZE; item++)
                swapcontext(&scheduler, &items[item]);
    }
    return fwrite(out, sizeof out, 1, stdout) != 1;
}
