/* A program for the tests of the command. Its arguments are things to do, in order. */
#include <clpool/device.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_device_id device;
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

static cl_program new_program(void)
{
    const char *strings[] = {"// a kernel in two strings\nkernel __attribute__((reqd_work_gr???",
                             "oup_size(1, 1, 1)))\nvoid first(global int *p) { *p = N; }"};
    const size_t lengths[] = {strlen(strings[0]) - strlen("???"), 0};
    return clCreateProgramWithSource(context, 2, strings, lengths, NULL);
}

/* With no options, the build fails. */
static cl_program build(const char *options)
{
    cl_program program = new_program();
    clBuildProgram(program, 0, NULL, *options ? options : NULL, NULL, NULL);
    return program;
}

static void compile_with_header(const char *name)
{
    cl_program header =
        clCreateProgramWithSource(context, 1, &(const char *){"#define N 1\n"}, NULL, NULL);
    clCompileProgram(new_program(), 0, NULL, "-DN=1", 1, &header, &name, NULL, NULL);
}

static void build_from_binary(void)
{
    cl_program program = build("-DN=1");
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    program = clCreateProgramWithBinary(context, 1, &device, &size, (void *)&binary, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    free(binary);
}

/* Prints what a new buffer holds, after another of its size was full of 7. */
static void peek(void)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem old = new_buffer(1);
    char byte = 7;
    clEnqueueWriteBuffer(queue, old, CL_TRUE, 0, 1, &byte, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(old);
    clEnqueueReadBuffer(queue, new_buffer(1), CL_TRUE, 0, 1, &byte, 0, NULL, NULL);
    printf("%d ", byte);
}

/* A buffer from a host pointer, an image, and 6 more sizes than the layer takes on trust. */
static void be_unusual(void)
{
    static char bytes[16];
    clReleaseMemObject(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof bytes, bytes, NULL));
    make_image();
    for (size_t size = 1; size <= 70; size++)
        clReleaseMemObject(new_buffer(size));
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
    else if (!strncmp(word, "build:", 6))
        build(word + 6);
    else if (!strncmp(word, "header:", 7))
        compile_with_header(word + 7);
    else if (!strcmp(word, "binary"))
        build_from_binary();
    else if (!strcmp(word, "peek"))
        peek();
    else if (!strcmp(word, "unusual"))
        be_unusual();
    else if (!strcmp(word, "die"))
        raise(SIGKILL);
    else
        exit(98);
}

int main(int argc, char **argv)
{
    atexit(release_last); /* like a static object, it runs after any handler of the layer's */
    device = clp_device_select(NULL, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    puts("done");
    return 0;
}
