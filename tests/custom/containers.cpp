#include "fixture.h"

#include <clpool/clpool.hpp>

#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

template <class T> using svm_vector = std::vector<T, clp::allocator<T>>;

static void open_limited()
{
    pool_open(CLP_SVM_DEFAULT, 16 * MIB);
}

TestSuite(containers, .init = open_limited, .fini = pool_close);
TestSuite(coarse, .fini = pool_close);

template <class Vector> static void kernel_updates(Vector numbers)
{
    for (cl_uint i = 0; i < 4096; i++)
        numbers.push_back(i);
    cr_assert(in_pool(numbers.data(), 4096 * sizeof(cl_uint)));
    kernel_increments(numbers.data(), numbers.size());
    cr_assert_eq(std::accumulate(numbers.begin(), numbers.end(), 0U), 4096U * 4097 / 2);
}

Test(containers, a_kernel_updates_a_vector)
{
    kernel_updates(svm_vector<cl_uint>(pool));
}

Test(containers, a_kernel_updates_a_pmr_vector)
{
    clp::memory_resource resource(pool);
    kernel_updates(std::pmr::vector<cl_uint>(&resource));
}

Test(containers, nodes_and_nested_containers_land_in_the_pool)
{
    std::list<int, clp::allocator<int>> list({1, 2, 3}, pool);
    cr_assert(in_pool(&list.back(), sizeof(int)));
    const auto shared = std::allocate_shared<double>(clp::allocator<double>(pool), 1.5);
    cr_assert(in_pool(shared.get(), sizeof(double)));

    clp::memory_resource resource(pool);
    std::pmr::map<int, std::pmr::vector<int>> map(&resource);
    map[7].resize(100);
    cr_assert(in_pool(map[7].data(), 100 * sizeof(int)));
}

Test(containers, types_get_their_own_alignment_and_no_more)
{
    struct triple {
        cl_uint a, b, c;
    };
    const std::vector<svm_vector<triple>> triples(10, svm_vector<triple>(1, pool));
    cr_assert_eq(pool_stats().requested, 120);
    cr_assert_eq(pool_stats().padding, 0);

    struct alignas(1024) wide {
        char byte;
    };
    const svm_vector<wide> wides(3, pool);
    cr_assert_eq(reinterpret_cast<uintptr_t>(wides.data()) % 1024, 0);

    clp::memory_resource resource(pool);
    void *const empty = resource.allocate(0, 4096);
    cr_assert(empty && reinterpret_cast<uintptr_t>(empty) % 4096 == 0);
    resource.deallocate(empty, 0, 4096);
}

Test(containers, the_limit_throws_bad_alloc_and_loses_nothing)
{
    svm_vector<char> bytes(10 * MIB, 'x', pool);
    cr_assert_throw(bytes.reserve(12 * MIB), std::bad_alloc);
    cr_assert(strstr(clp_last_error(), "limit"), "%s", clp_last_error());
    cr_assert(bytes.size() == 10 * MIB && bytes.back() == 'x');
    clp::memory_resource resource(pool);
    cr_assert_throw(std::pmr::vector<char>(8 * MIB, &resource), std::bad_alloc);
    cr_assert_throw((void)clp::allocator<long>(pool).allocate(SIZE_MAX / 4), std::bad_alloc);
    cr_assert_throw((void)clp::allocator<char>(pool).allocate(SIZE_MAX / 4), std::bad_alloc);

    bytes = svm_vector<char>(pool);
    bytes.resize(14 * MIB, 'y');
    cr_assert_eq(bytes.back(), 'y');
}

Test(containers, memory_stays_with_its_pool_when_vectors_move_and_swap)
{
    const std::unique_ptr<clp_pool, decltype(&clp_pool_destroy)> other(
        clp_pool_create(cl_env.context, nullptr, nullptr), clp_pool_destroy);
    cr_assert(clp::allocator<int>(pool) == clp::allocator<char>(pool));
    cr_assert(clp::allocator<int>(pool) != clp::allocator<int>(other.get()));
    cr_assert(clp::memory_resource(pool) == clp::memory_resource(pool));
    cr_assert(clp::memory_resource(pool) != clp::memory_resource(other.get()));
    cr_assert(clp::memory_resource(pool) != *std::pmr::new_delete_resource());

    svm_vector<int> here(100, 1, pool), there(other.get()), elsewhere(other.get());
    const int *const data = here.data();
    here.swap(there);
    elsewhere = std::move(there);
    cr_assert(elsewhere.data() == data && elsewhere.get_allocator().pool() == pool);
}

Test(coarse, a_vector_works_while_mapped_and_is_refused_otherwise)
{
    pool_open(CLP_SVM_COARSE, 0);
    kernel_updates(svm_vector<cl_uint>(pool));
    pool_unmap();
    try {
        const svm_vector<int> refused(10, pool);
        cr_assert_fail("a vector was built in unmapped memory");
    } catch (const clp::error &error) {
        cr_assert_eq(error.code(), CL_INVALID_OPERATION);
        cr_assert(strstr(error.what(), "clp_svm_map"), "%s", error.what());
    }
}
