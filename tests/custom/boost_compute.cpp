#include "fixture.h"

#include <clpool/boost_compute.hpp>

#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/user_event.hpp>
#include <optional>

namespace compute = boost::compute;
using numbers = compute::vector<int, clp::compute_allocator<int>>;

static void open_limited()
{
    pool_open(CLP_SVM_DEFAULT, 4 * MIB);
}

TestSuite(boost_compute, .init = open_limited, .fini = pool_close);

static std::vector<int> on_host(const numbers &values, compute::command_queue &queue)
{
    std::vector<int> result(values.size());
    compute::copy(values.begin(), values.end(), result.begin(), queue);
    return result;
}

Test(boost_compute, a_vector_grows_and_moves_in_the_pool_after_its_scope)
{
    compute::command_queue queue(cl_env.queue);
    std::optional<clp::compute_scope> scope(std::in_place, pool, queue);
    numbers first(std::size_t{1000}, 7, queue), second(queue.get_context());
    scope.reset();
    cr_assert_eq(pool_stats().blocks, 2);
    first.resize(5000, queue);
    compute::fill(first.begin() + 1000, first.end(), 7, queue);
    second = std::move(first);
    cr_assert(on_host(second, queue) == std::vector<int>(5000, 7));
    cr_assert_eq(pool_stats().requested, second.capacity() * sizeof(int));
}

Test(boost_compute, a_new_vector_is_safe_from_the_commands_of_a_dead_one)
{
    compute::command_queue queue(cl_env.queue), other(new_queue(0), false);
    const clp::compute_scope scope(pool, queue);
    compute::user_event gate(queue.get_context());
    const std::vector<int> twos(1000, 2);
    {
        const numbers dead(1000, queue.get_context());
        const int one = 1;
        queue.enqueue_fill_buffer(dead.get_buffer(), &one, sizeof one, 0, 4000, gate);
    }
    const numbers fresh(twos, other);
    gate.set_status(CL_COMPLETE);
    queue.finish();
    cr_assert(on_host(fresh, other) == twos);
}

Test(boost_compute, the_scope_is_the_innermost_of_the_context)
{
    const compute::command_queue queue(cl_env.queue);
    const compute::context foreign(queue.get_device());
    cr_assert_throw(numbers(1, queue.get_context()), clp::error);

    const clp::pool outer_pool(cl_env.context), foreign_pool(foreign);
    const clp::compute_scope outer(outer_pool, queue), inner(pool, queue),
        innermost(foreign_pool, compute::command_queue(foreign, queue.get_device()));
    const numbers values(100, queue.get_context());
    cr_assert_eq(pool_stats().requested, 400);
    cr_assert_throw(numbers(2 * MIB, queue.get_context()), std::bad_alloc);
}

Test(boost_compute, an_owned_buffer_is_one_of_its_own)
{
    const compute::command_queue queue(cl_env.queue);
    auto buffer = clp::owned_buffer<compute::buffer>(pool, queue, 1000);
    cr_assert(buffer.size() == 1000 && pool_stats().blocks == 1);
    buffer = compute::buffer();
    clp::buffer(pool, nullptr, 4 * MIB)
        .reset(nullptr); /* which waits where the destructor comes late */
    cr_assert_eq(pool_stats().blocks, 0);
}
