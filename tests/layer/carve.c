/* For rusticl, on which the layer carves if it has no images. */
#include "fixture.h"

#include <stdlib.h>

static void hide_images(void)
{
    setenv("SPY_NO_IMAGES", "1", 1);
}

TestSuite(carve, .init = hide_images, .fini = opencl_close, .timeout = 60);

static void use_many_sizes(void)
{
    for (size_t i = 0; i < 200; i++)
        use_temporary(KIB + i);
}

Test(carve, any_size_reuses_any_memory)
{
    layer_open();
    use_many_sizes();
    cr_assert_eq(spy->allocations, 1);
}

Test(carve, can_be_turned_off)
{
    setenv("CLPOOL_LAYER_NO_CARVE", "1", 1);
    layer_open();
    use_many_sizes();
    cr_assert_eq(spy->allocations, 200);
}

Test(carve, not_where_an_image_would_show_the_wrong_bytes)
{
    unsetenv("SPY_NO_IMAGES");
    layer_open();
    cl_mem first = new_buffer(KIB), second = new_buffer(KIB);
    fill(cl_env.queue, first, 0x11, KIB);
    fill(cl_env.queue, second, 0x22, KIB);
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = second};
    cl_mem image = clCreateImage(cl_env.context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                 &shape, NULL, NULL);
    uint8_t bytes[16];
    OK(clEnqueueReadImage(cl_env.queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){4, 1, 1}, 0, 0,
                          bytes, 0, NULL, NULL));
    assert_all(bytes, 0x22, sizeof bytes);
    OK(clReleaseMemObject(image));
    OK(clReleaseMemObject(first));
    OK(clReleaseMemObject(second));
}

Test(carve, a_sub_buffer_cannot_reach_into_a_neighbour)
{
    layer_open();
    cl_mem first = new_buffer(KIB), second = new_buffer(KIB);
    cr_assert_eq(spy->allocations, 1);
    cl_int status = CL_SUCCESS;
    cr_assert_null(clCreateSubBuffer(first, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){0, KIB + 1}, &status));
    cr_assert_eq(status, CL_INVALID_VALUE);
    OK(clReleaseMemObject(first));
    OK(clReleaseMemObject(second));
}
