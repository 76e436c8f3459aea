#include "examples.h"

#include <math.h>
#include <stdint.h>

typedef struct measures {
    unsigned count;
    double area, low[3], high[3];
} measures;

static test_output run_on(const void *bytes, size_t size)
{
    return RUN(required_env("STL"), scratch_file("mesh.stl", bytes, size));
}

/* By Heron's formula in doubles, which shares nothing with the kernel's cross product. */
static measures calculate(const char *file, size_t size)
{
    measures m = {
        (size - 84) / 50, 0, {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (unsigned t = 0; t < m.count; t++) {
        float v[3][3];
        double side[3] = {0};
        memcpy(v, file + 84 + 50 * t + 12, sizeof v);
        for (int i = 0; i < 3; i++) {
            for (int axis = 0; axis < 3; axis++) {
                side[i] = hypot(side[i], (double)v[i][axis] - v[(i + 1) % 3][axis]);
                m.low[axis] = fmin(m.low[axis], v[i][axis]);
                m.high[axis] = fmax(m.high[axis], v[i][axis]);
            }
        }
        const double s = (side[0] + side[1] + side[2]) / 2;
        m.area += sqrt(fmax(0, s * (s - side[0]) * (s - side[1]) * (s - side[2])));
    }
    return m;
}

static void assert_measures(test_output result, measures expected)
{
    measures m;
    cr_assert_eq(sscanf(after(result, "triangles: "),
                        "%u surface area: %lf bounding box: (%lf, %lf, %lf) to (%lf, %lf, %lf)",
                        &m.count, &m.area, &m.low[0], &m.low[1], &m.low[2], &m.high[0], &m.high[1],
                        &m.high[2]),
                 8, "%s", result.out);
    cr_assert_eq(m.count, expected.count);
    cr_assert_float_eq(m.area, expected.area, 2e-6 * expected.area, "%f, not %f", m.area,
                       expected.area);
    for (int axis = 0; axis < 3; axis++) {
        cr_assert_float_eq(m.low[axis], expected.low[axis], 1e-6 * fabs(expected.low[axis]));
        cr_assert_float_eq(m.high[axis], expected.high[axis], 1e-6 * fabs(expected.high[axis]));
    }
}

/* Three right triangles of area 6 whose header begins as an ASCII file's does. */
enum { MESH_BYTES = 84 + 3 * 50 };
static char *mesh(void)
{
    static char file[MESH_BYTES + 50];
    snprintf(file, 81, "%-80s", "solid facet, and yet binary");
    file[80] = 3;
    for (int t = 0; t < 3; t++) {
        const float z = (float)t, v[9] = {-1, 2, z, 2, 2, z, -1, 6, z};
        memcpy(file + 84 + 50 * t + 12, v, sizeof v);
    }
    return file;
}

Test(stl, real_models_agree_with_an_independent_calculation)
{
    const char *const paths[] = {MODELS "STL/Spider_binary.stl", MODELS "STL/Wuson.stl",
                                 MODELS "STL/3DSMaxExport.STL"};
    for (size_t i = 0; i < 3; i++) {
        size_t size = 0;
        const char *const file = read_file(paths[i], &size);
        assert_measures(RUN(required_env("STL"), paths[i]), calculate(file, size));
    }
}

Test(stl, a_binary_file_may_begin_with_solid_and_end_with_a_stray_byte)
{
    const measures expected = {3, 18, {-1, 2, 0}, {2, 6, 2}};
    assert_measures(run_on(mesh(), MESH_BYTES), expected);
    assert_measures(run_on(mesh(), MESH_BYTES + 1), expected);
}

Test(stl, an_empty_mesh_has_no_box)
{
    const char file[84] = {0};
    cr_assert_str_eq(after(run_on(file, sizeof file), "triangles: "), "0\nsurface area: 0\n");
}

Test(stl, unsupported_files_get_their_cause)
{
    const char *const ascii[] = {
        MODELS "STL/Spider_ascii.stl", MODELS "STL/sphereWithHole.stl", MODELS "STL/triangle.stl",
        MODELS "STL/triangle_with_empty_solid.stl", MODELS "STL/triangle_with_two_solids.stl"};
    for (size_t i = 0; i < 5; i++)
        assert_refused(RUN(required_env("STL"), ascii[i]), "ASCII");
    assert_refused(run_on("solid a\nendsolid a\n", 19), "ASCII");
    assert_refused(RUN(required_env("STL"), MODELS "OBJ/box.obj"), "is text");
    assert_refused(RUN(required_env("STL"), MODELS "MD2/sydney.bmp"), "no STL file");
    assert_refused(RUN(required_env("STL"), scratch_path("absent")), "No such file");
    assert_refused(RUN(required_env("STL"), MODELS), "no regular file");

    char *const file = mesh();
    assert_refused(run_on(file, 0), "truncated");
    assert_refused(run_on(file, 83), "truncated");
    assert_refused(run_on(file, MESH_BYTES - 1), "truncated");
    assert_refused(run_on(file, MESH_BYTES + 50), "too long");
    memcpy(file + 84 + 50 + 16, &(float){NAN}, sizeof(float));
    assert_refused(run_on(file, MESH_BYTES), "not a finite number");
    memset(file + 80, 0xFF, 4);
    assert_refused(run_on(file, MESH_BYTES), "4294967295 triangles");
}
