// <clpool/heap.hpp>: code written for pointers works once its pointer members are refs.
#include "fixture.h"

#include <clpool/heap.hpp>

#include <optional>
#include <thread>

TestSuite(heap_refs, .init = heap_open, .fini = heap_close);

struct node {
    cl_uint key;
    clp::ref<node> left, right;
};
static_assert(sizeof(node) == 12 && std::is_trivial_v<node>);

// NOLINTBEGIN(misc-no-recursion): as code for trees is written
static node *insert(clp::mapping &mapped, node *root, cl_uint key)
{
    if (root == nullptr)
        return mapped.make<node>(key, nullptr, nullptr);
    if (key < root->key)
        root->left = insert(mapped, root->left, key);
    else
        root->right = insert(mapped, root->right, key);
    return root;
}

static void list_keys(const node *root, std::vector<cl_uint> &keys)
{
    for (; root; root = root->right) {
        list_keys(root->left, keys);
        keys.push_back(root->key);
    }
}

// NOLINTEND(misc-no-recursion)

template <class Action> static bool refuses(Action action, const char *words)
{
    try {
        action();
    } catch (const clp::error &failure) {
        return strstr(failure.what(), words) != nullptr;
    }
    return false;
}

Test(heap_refs, the_host_builds_a_tree_that_a_kernel_extends)
{
    clp::heap tree(pool, size_t{8} * KIB);
    clp::ref<node> root{};
    {
        clp::mapping mapped(tree, cl_env.queue);
        for (cl_uint k = 0; k < 100; k++)
            root = insert(mapped, root, k * 37 % 100);
    }
    tree.grow(cl_env.queue, MIB);
    cl_kernel kernel = heap_kernel("typedef struct { uint key; clp_ref left, right; } node;\n"
                                   "kernel void run(global void *heap, clp_ref root) {\n"
                                   "    global node *n = CLP_DEREF(heap, root);\n"
                                   "    while (n->right) n = CLP_DEREF(heap, n->right);\n"
                                   "    n->right = CLP_ALLOC(heap, sizeof *n, 4);\n"
                                   "    n = CLP_DEREF(heap, n->right);\n"
                                   "    n->key = 100, n->left = n->right = 0;\n"
                                   "}",
                                   nullptr);
    OK(clSetKernelArg(kernel, 1, sizeof root, &root));
    tree.bind(cl_env.queue, kernel, 0);
    launch(cl_env.queue, kernel, 1);
    clReleaseKernel(kernel);

    const clp::heap moved = std::move(tree);
    cr_assert_eq(moved.stats(cl_env.queue).used, 101 * sizeof(node));
    const clp::mapping mapped(moved, cl_env.queue, CL_MAP_READ);
    std::vector<cl_uint> keys;
    list_keys(root, keys);
    cr_assert_eq(keys.size(), 101);
    for (cl_uint k = 0; k < 101; k++)
        cr_assert_eq(keys[k], k);
}

Test(heap_refs, a_ref_reads_like_a_pointer)
{
    struct tag {
        int value;
    };
    struct tagged : node, tag {
    };
    new_heap(MIB);
    clp::mapping mapped(heap, cl_env.queue);
    const clp::ref<int> array = mapped.make_array<int>(10);
    clp::ref<int> at = array, none = nullptr;
    *at++ = 5;
    at += 3;
    *--at = 6;
    int *const plain = array;
    cr_assert(array[0] == 5 && array[size_t{3}] == 6 && *(array + 9) == 0 && at - array == 3);
    cr_assert(array == plain && plain != at && array < at && at != array && at && !none);
    cr_assert(none == nullptr && nullptr != at && none == NULL);

    const clp::ref<const int> constant = at;
    const clp::ref<void> untyped = at;
    cr_assert(constant == at && untyped == at && untyped.offset() == array.offset() + 12);
    const clp::ref<tagged> both = mapped.make<tagged>();
    const clp::ref<tag> second = both;
    cr_assert(second.offset() == both.offset() + sizeof(node) && second == both);

    mapped.free(plain);
    mapped.free(both);
    cr_assert(stats().blocks == 0 && refuses([&] { mapped.free(array); }, "no live block"));
}

Test(heap_refs, a_ref_resolves_against_its_threads_innermost_mapping)
{
    const clp::heap first(pool, MIB), second(pool, MIB);
    std::optional<clp::mapping> outer(std::in_place, first, cl_env.queue);
    const clp::ref<int> number = outer->make<int>(1);
    clp::mapping inner(second, cl_env.queue);
    cr_assert(inner.make<int>(2) == number && *number == 2);

    int seen = 0;
    std::thread([&] {
        if (refuses([&] { return *number; }, "needs a clp::mapping")) {
            const clp::mapping shared(*outer);
            seen = *number;
        }
    }).join();
    cr_assert(seen == 1 && *number == 2);

    outer.reset();
    cr_assert_eq(*number, 2);
    inner.unmap();
    cr_assert(refuses([&] { return *number; }, "needs a clp::mapping"));
    const clp::ref<const int> copy = number;
    cr_assert(copy && copy == number && copy != nullptr && nullptr != copy);
}

Test(heap_refs, mistakes_throw_and_leak_nothing)
{
    struct fussy {
        fussy()
        {
            throw clp::error(CL_INVALID_VALUE, "fussy");
        }
    };
    new_heap(size_t{8} * KIB);
    clp::mapping mapped(heap, cl_env.queue);
    int local = 0;
    cr_assert(refuses([&] { return clp::ref<int>(&local); }, "pointer is outside"));
    cr_assert(refuses([] { return *clp::ref<int>::from_offset(MIB); }, "ref is outside"));
    cr_assert(refuses([] { clp::mapping(heap, cl_env.queue).unmap(); }, "is mapped"));
    cr_assert(refuses([&] { mapped.make<fussy>(); }, "fussy"));
    cr_assert_throw(mapped.make_array<int>(MIB), std::bad_alloc);
    cr_assert_throw(mapped.make_array<int>(SIZE_MAX / 2), std::bad_alloc);
    cr_assert_eq(stats().blocks, 0);
}
