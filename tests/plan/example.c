#include "examples/examples.h"

Test(graph, six_tensors_take_the_room_of_three_and_the_result_is_right)
{
    const test_output result = RUN(required_env("GRAPH"));
    after(result, "one allocation of 49152 bytes holds tensors of 90112 bytes");
    after(result, "2048 of 2048 results are correct");
}
