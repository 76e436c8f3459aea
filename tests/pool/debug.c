#include "fixture.h"

static void debug_open(void)
{
    opencl_open();
    use_config((clp_pool_config){.debug = true});
}

TestSuite(debug, .init = debug_open, .fini = pool_close);

/* A kernel writes the byte at `index`. For a buffer it goes through the chunk, as a kernel that
 * strays does, but in a way that Oclgrind has no quarrel with. */
static void poke(block target, cl_ulong index)
{
    if (target.kind == CLP_KIND_PINNED) {
        ((char *)target.at.offset)[index] = 0;
        return;
    }
    cl_kernel kernel =
        new_kernel("kernel void poke(global uchar *p, ulong i) { p[i] = 0; }", "poke", NULL);
    const clp_slice at = locate(target);
    index += at.buffer ? at.offset : 0;
    OK(at.buffer ? clSetKernelArg(kernel, 0, sizeof at.buffer, &at.buffer)
                 : clSetKernelArgSVMPointer(kernel, 0, (void *)at.offset));
    OK(clSetKernelArg(kernel, 1, sizeof index, &index));
    launch(cl_env.queue, kernel, 1);
    OK(clFinish(cl_env.queue));
    clReleaseKernel(kernel);
}

Test(debug, a_kernel_that_writes_past_its_block_is_caught_and_one_that_stays_inside_is_not)
{
    FOR_EACH_KIND(kind)
    {
        const block inside = take(kind, NULL, 128), past = take(kind, NULL, 128),
                    far = take(kind, NULL, 13);
        poke(inside, 127);
        OK(clp_pool_check(pool));
        poke(past, 128);
        poke(far, 76);
        FAILS(clp_pool_check(pool), CL_INVALID_OPERATION, "past the end");
        give(cl_env.queue, inside);
        FAILS(try_free(NULL, past), CL_INVALID_OPERATION, "damaged from byte 128");
        FAILS(try_free(cl_env.queue, far), CL_INVALID_OPERATION, "damaged from byte 76");
        assert_drains();
    }
}

Test(debug, damage_that_comes_after_the_free_is_reported_by_the_check)
{
    const block late = take(CLP_KIND_SLICE, NULL, 100);
    give(cl_env.queue, late);
    poke(late, 100);
    assert_drains();
    FAILS(clp_pool_check(pool), CL_INVALID_OPERATION, "after a free");
    clp_pool_destroy(pool);
    pool = NULL;
}

Test(debug, buffers_that_are_not_carved_have_guards_too)
{
    use_config((clp_pool_config){.debug = true, .whole_buffers = true});
    const block past = take(CLP_KIND_BUFFER, NULL, 100);
    cr_assert_neq(locate(take(CLP_KIND_BUFFER, NULL, 100)).buffer, locate(past).buffer);
    poke(past, 100);
    FAILS(try_free(NULL, past), CL_INVALID_OPERATION, "buffer of 100 bytes");
    cr_assert_eq(take(CLP_KIND_BUFFER, NULL, 100).at.buffer, past.at.buffer);
}

Test(debug, guards_work_where_the_host_may_not_touch_the_buffers)
{
    use_config((clp_pool_config){.debug = true, .flags = CL_MEM_HOST_NO_ACCESS});
    const block past = take(CLP_KIND_BUFFER, NULL, 100);
    poke(past, 100);
    FAILS(try_free(NULL, past), CL_INVALID_OPERATION, "buffer of 100 bytes");
}
