/* A program for the tests of the command. Its arguments are things to do, in order. */
#include <clpool/device.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_context context;
static cl_mem last;

static cl_mem new_buffer(size_t size)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!buffer)
        exit(99);
    return buffer;
}

static void release_last(void)
{
    if (last)
        clReleaseMemObject(last);
}

static void make_sub_buffer(size_t origin)
{
    cl_mem buffer = new_buffer(8192);
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, 16}, NULL);
    if (part)
        clReleaseMemObject(part);
    clReleaseMemObject(buffer);
}

static void make_image(void)
{
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 64};
    clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &shape, NULL, NULL);
}

/* The child releases what it inherited, and allocates. */
static void fork_child(void)
{
    if (fork() == 0) {
        release_last();
        last = new_buffer(777);
        exit(0);
    }
    wait(NULL);
}

/* No file can grow beyond a trace's header and a few bytes. */
static void fill_disk(void)
{
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){35, 35});
    if (!freopen("/dev/null", "w", stderr) || !freopen("/dev/null", "w", stdout))
        exit(97);
}

static void act(const char *word)
{
    if (!strcmp(word, "loop"))
        for (int i = 0; i < 100; i++)
            clReleaseMemObject(new_buffer(1 << 20));
    else if (!strcmp(word, "leak"))
        new_buffer(1000);
    else if (!strcmp(word, "leak-image"))
        make_image();
    else if (!strcmp(word, "keep"))
        last = new_buffer(500);
    else if (!strcmp(word, "aligned"))
        make_sub_buffer(4096);
    else if (!strcmp(word, "misaligned"))
        make_sub_buffer(4);
    else if (!strcmp(word, "fail-event"))
        clSetUserEventStatus(clCreateUserEvent(context, NULL), -1);
    else if (!strcmp(word, "fork"))
        fork_child();
    else if (!strcmp(word, "fill-disk"))
        fill_disk();
    else if (!strcmp(word, "die"))
        raise(SIGKILL);
    else
        exit(98);
}

int main(int argc, char **argv)
{
    atexit(release_last); /* like a static object, it runs after any handler of the layer's */
    cl_device_id device = clp_device_select(NULL, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    puts("done");
    return 0;
}
