// The size of every dispatch. opencl/launch.rs has the same numbers.
#define GROUP_SIZE 128
#define GROUPS 4
#define ITEMS (GROUP_SIZE * GROUPS)
#define WORDS (32 * ITEMS)
