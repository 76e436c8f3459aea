#include "criterion/criterion.h"

unsigned tests_run;

int main(void)
{
    printf("%u tests passed with %zu-bit pointers\n", tests_run, 8 * sizeof(void *));
    return tests_run == 0;
}
