#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#include <CL/opencl.hpp>

#include "fixture.h"

#include <clpool/clpool.hpp>

static_assert(!std::is_copy_constructible_v<clp::buffer> &&
              std::is_nothrow_move_assignable_v<clp::buffer>);

static void open_limited()
{
    pool_open(CLP_SVM_DEFAULT, 4 * MIB);
}

TestSuite(buffer, .init = open_limited, .fini = pool_close);

static cl_uint references(const clp::buffer &buffer)
{
    cl_uint count = 0;
    OK(clGetMemObjectInfo(buffer.get(), CL_MEM_REFERENCE_COUNT, sizeof count, &count, nullptr));
    return count;
}

Test(buffer, a_kernel_writes_it_through_a_cl_buffer)
{
    cl::Kernel kernel(
        new_kernel("kernel void count(global uint *n) { n[get_global_id(0)] = get_global_id(0); }",
                   "count", ""));
    const cl::CommandQueue queue(cl_env.queue, true);
    const clp::buffer buffer(pool, queue(), 100 * sizeof(cl_uint));
    cr_assert_eq(buffer.cl_buffer().getInfo<CL_MEM_SIZE>(), buffer.size());
    OK(kernel.setArg(0, buffer.cl_buffer()));
    launch(queue(), kernel(), 100);
    cl_uint numbers[100];
    OK(queue.enqueueReadBuffer(buffer.cl_buffer(), CL_TRUE, 0, sizeof numbers, numbers));
    cr_assert(numbers[1] == 1 && numbers[99] == 99);
}

Test(buffer, a_cl_buffer_releases_only_its_own_reference)
{
    clp::buffer buffer(pool, cl_env.queue, 256);
    const cl_uint before = references(buffer);
    {
        const cl::Buffer first = buffer.cl_buffer(), second = buffer.cl_buffer();
        cr_assert_eq(references(buffer), before + 2);
    }
    cr_assert_eq(references(buffer), before);

    const cl::Buffer survivor = buffer.cl_buffer();
    buffer = {};
    OK(clFinish(cl_env.queue));
    clp_pool_trim(pool, 0);
    cr_assert_eq(survivor.getInfo<CL_MEM_SIZE>(), 256);
}

Test(buffer, moving_hands_the_block_over_and_frees_the_one_replaced)
{
    clp::buffer first(pool, nullptr, 100), second(pool, cl_env.queue, 200);
    cl_mem handle = first.get();
    second = std::move(first);
    cr_assert_eq(pool_stats().requested, 100);
    clp::buffer third(std::move(second));
    clp::buffer &same = third;
    third = std::move(same);
    cr_assert(third && third.get() == handle && third.size() == 100);
    OK(third.reset(cl_env.queue));
    cr_assert(!third && third.size() == 0 && pool_stats().requested == 0);
}

Test(buffer, may_outlive_its_users_reference_to_the_queue)
{
    cl_command_queue queue = new_queue(0);
    clp::buffer buffer(pool, queue, 100);
    OK(clReleaseCommandQueue(queue));
    buffer = {};
    cr_assert_eq(pool_stats().blocks, 0);
}

Test(buffer, dies_in_the_order_of_its_queue)
{
    cl::UserEvent gate(cl::Context(cl_env.context, true));
    {
        const clp::buffer busy(pool, cl_env.queue, 1024);
        const cl_uint pattern = 1;
        OK(clEnqueueFillBuffer(cl_env.queue, busy.get(), &pattern, 4, 0, 1024, 1, &gate(),
                               nullptr));
    }
    const uint64_t pending = pool_stats().pending;
    OK(gate.setStatus(CL_COMPLETE));
    OK(clFinish(cl_env.queue));
    cr_assert_geq(pending, 1024);
}

Test(buffer, survives_a_reset_on_a_queue_of_another_context)
{
    const cl::Device device(cl_env.device, true);
    const cl::CommandQueue foreign(cl::Context(device), device);
    clp::buffer buffer(pool, cl_env.queue, 100);
    cr_assert_eq(buffer.reset(foreign()), CL_INVALID_CONTEXT);
    cr_assert(buffer && pool_stats().blocks == 1);
    cr_assert_throw(clp::buffer(pool, foreign(), 100), clp::error);
}

Test(buffer, the_limit_throws_bad_alloc_and_size_zero_an_error)
{
    cr_assert_throw(clp::buffer(pool, cl_env.queue, 5 * MIB), std::bad_alloc);
    cr_assert_throw(clp::buffer(pool, cl_env.queue, 0), clp::error);
    cr_assert_eq(clp::buffer(pool, cl_env.queue, 3 * MIB).size(), 3 * MIB);
}

Test(buffer, is_a_kernel_argument_as_it_is)
{
    cl::KernelFunctor<const clp::buffer &, cl_uint> set(cl::Kernel(
        new_kernel("kernel void set(global uint *n, uint value) { *n += value; }", "set", "")));
    cl::CommandQueue queue(cl_env.queue, true);
    const clp::buffer buffer(pool, queue(), sizeof(cl_uint));
    cl_uint number = 0;
    OK(queue.enqueueWriteBuffer(buffer.cl_buffer(), CL_TRUE, 0, sizeof number, &number));
    set(cl::EnqueueArgs(queue, 1), buffer, 21);
    OK(set.getKernel().setArg(0, buffer));
    launch(queue(), set.getKernel()(), 1);
    OK(queue.enqueueReadBuffer(buffer.cl_buffer(), CL_TRUE, 0, sizeof number, &number));
    cr_assert_eq(number, 42);
}

Test(buffer, an_owned_one_returns_with_its_last_copy)
{
    cl::Buffer first = clp::owned_buffer(pool, cl_env.queue, 3 * MIB), second = first;
    first = cl::Buffer();
    cr_assert_throw(clp::owned_buffer(pool, cl_env.queue, 3 * MIB), std::bad_alloc);
    second = cl::Buffer();
    cr_assert_eq(clp::owned_buffer(pool, cl_env.queue, 3 * MIB).getInfo<CL_MEM_SIZE>(), 3 * MIB);
    cr_assert_throw(clp::owned_buffer(pool, cl_env.queue, 0), clp::error);
    cr_assert_throw(clp::owned_buffer(pool, nullptr, 1), clp::error);
}

Test(buffer, an_owned_one_outlives_its_pool)
{
    const cl::CommandQueue queue(cl_env.queue, true);
    clp::pool brief(cl_env.context);
    const cl::Buffer survivor = clp::owned_buffer(brief, queue(), sizeof(cl_uint));
    cl_uint number = 0;
    OK(queue.enqueueFillBuffer(survivor, cl_uint{42}, 0, sizeof number));
    brief = {};
    OK(queue.enqueueReadBuffer(survivor, CL_TRUE, 0, sizeof number, &number));
    cr_assert_eq(number, 42);
}

static_assert(!std::is_copy_constructible_v<clp::pool> &&
              std::is_nothrow_move_assignable_v<clp::pool> &&
              !std::is_convertible_v<clp::pool, clp_pool *> &&
              !std::is_convertible_v<clp::pool, clp::allocator<int>>);

Test(buffer, a_pool_object_moves_and_releases_its_context)
{
    const cl::Context context{cl::Device(cl_env.device, true)};
    const cl_uint before = context.getInfo<CL_CONTEXT_REFERENCE_COUNT>();
    clp_pool_config config = {};
    config.limit = MIB;
    clp::pool first(context(), config), second;
    second = std::move(first);
    cr_assert(second && context.getInfo<CL_CONTEXT_REFERENCE_COUNT>() > before);
    cr_assert_throw(clp::buffer(second, nullptr, 2 * MIB), std::bad_alloc);
    second = {};
    cr_assert(!second && context.getInfo<CL_CONTEXT_REFERENCE_COUNT>() == before);
    cr_assert_throw(clp::pool(nullptr), clp::error);
}

Test(buffer, a_layout_object_is_taken_by_the_c_calls)
{
    std::vector<clp_field> fields(2);
    fields[0].name = "tag", fields[0].type = "uchar";
    fields[1].name = "key", fields[1].type = "ulong";
    const clp::layout item("Item", CLP_LAYOUT_PACKED, fields);
    cr_assert_eq(clp_layout_describe(item)->size, 9);
    const auto create = [&] {
        return clp_layout_create("Item", CLP_LAYOUT_NATURAL, fields.data(), 2, 0, nullptr);
    };
    const clp::layout adopted(create());
    static_assert(!std::is_constructible_v<clp::layout, const clp::layout &>, "two owners");
    cr_assert_eq(clp_layout_describe(adopted)->size, 16);
    fields[1].type = "size_t";
    cr_assert_throw(clp::layout{create()}, clp::error);
    cr_assert_throw(clp::layout("Item", CLP_LAYOUT_PACKED, fields), clp::error);
}
