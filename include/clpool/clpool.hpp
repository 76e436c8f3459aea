// C++17: owners for a pool, a layout and a buffer, and standard containers in a pool's SVM.
// CL/opencl.hpp may come before or after this header, or not at all.
//
// A pool must outlive all that is made from it here, except an owned_buffer. Running out of memory
// throws std::bad_alloc, and clp_last_error() has the numbers. Any other failure throws clp::error.
#ifndef CLPOOL_CLPOOL_HPP
#define CLPOOL_CLPOOL_HPP

#include <clpool/malloc.h>
#include <clpool/program.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace cl
{
class Buffer;
}

namespace clp
{

class error : public std::runtime_error
{
public:
    error(cl_int code, const char *message) : std::runtime_error(message), code_(code)
    {
    }

    cl_int code() const noexcept
    {
        return code_;
    }

private:
    cl_int code_;
};

namespace detail
{

struct buffer_argument;

inline void check(cl_int status)
{
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
        status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE)
        throw std::bad_alloc();
    if (status != CL_SUCCESS)
        throw error(status, clp_last_error());
}

// A container writes what it allocates, so memory that the host cannot write is refused.
inline void *allocate(clp_pool *pool, std::size_t size, std::size_t align)
{
    cl_int status = clp_svm_writable(pool);
    check(status);
    void *const block = clp_svm_alloc(pool, nullptr, size ? size : 1, align, &status);
    check(status);
    return block;
}

inline cl_mem new_buffer(decltype(clp_buffer_alloc) &allocate, clp_pool *pool,
                         cl_command_queue queue, std::size_t size)
{
    if (size == 0) // its code would pass for a lack of memory
        throw error(CL_INVALID_BUFFER_SIZE, "a buffer cannot have size 0");
    cl_int status = CL_SUCCESS;
    cl_mem handle = allocate(pool, queue, size, &status);
    check(status);
    return handle;
}

// Owns an object of the C API, and converts to its pointer, so that every C call takes it as it is.
template <class T, void (*destroy)(T *)> class owner
{
public:
    T *get() const noexcept
    {
        return object_.get();
    }

    operator T *() const &noexcept
    {
        return get();
    }

    // The pointer would outlive its object.
    operator T *() const && = delete;

protected:
    void adopt(T *object) noexcept
    {
        object_.reset(object);
    }

private:
    std::unique_ptr<T, void (*)(T *)> object_{nullptr, destroy};
};

} // namespace detail

// Owns a pool. It can be moved but not copied, and a default or moved-from one holds NULL.
class pool : public detail::owner<clp_pool, clp_pool_destroy>
{
public:
    pool() noexcept = default;

    explicit pool(cl_context context, const clp_pool_config &config = {})
    {
        cl_int status = CL_SUCCESS;
        adopt(clp_pool_create(context, &config, &status));
        detail::check(status);
    }
};

// Owns a layout in the same way.
class layout : public detail::owner<clp_layout, clp_layout_destroy>
{
public:
    layout() noexcept = default;

    // Takes over what CLP_CREATE_LAYOUT or clp_layout_create has just returned. NULL throws.
    explicit layout(clp_layout *created)
    {
        detail::check(created ? CL_SUCCESS : CL_INVALID_VALUE);
        adopt(created);
    }

    // The arguments are those of clp_layout_create.
    layout(const char *name, clp_layout_kind kind, const std::vector<clp_field> &fields,
           std::size_t base_align = 0)
    {
        clp_status status = CLP_SUCCESS;
        adopt(clp_layout_create(name, kind, fields.data(), fields.size(), base_align, &status));
        detail::check(status);
    }
};

// A standard allocator over a pool's SVM, which pads to alignof(T) and no further:
//
//   std::vector<float, clp::allocator<float>> values(1000, pool);
//
// It allocates and frees with a NULL queue, so finish the commands that use a container before it
// grows or dies. Any thread may use it. On coarse-grained SVM, use the container only while the
// pool is mapped for writing; allocating at another time throws clp::error.
template <class T> class allocator
{
public:
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    allocator(clp_pool *pool) noexcept : pool_(pool)
    {
    }

    allocator(const clp::pool &owner) noexcept : pool_(owner)
    {
    }

    allocator(const clp::pool &&) = delete;

    template <class U> allocator(const allocator<U> &other) noexcept : pool_(other.pool())
    {
    }

    [[nodiscard]] T *allocate(std::size_t count)
    {
        if (count > SIZE_MAX / sizeof(T))
            throw std::bad_array_new_length();
        return static_cast<T *>(detail::allocate(pool_, count * sizeof(T), alignof(T)));
    }

    void deallocate(T *block, std::size_t) noexcept
    {
        clp_free(pool_, const_cast<std::remove_cv_t<T> *>(block));
    }

    clp_pool *pool() const noexcept
    {
        return pool_;
    }

private:
    clp_pool *pool_;
};

template <class T, class U> bool operator==(const allocator<T> &a, const allocator<U> &b) noexcept
{
    return a.pool() == b.pool();
}

template <class T, class U> bool operator!=(const allocator<T> &a, const allocator<U> &b) noexcept
{
    return !(a == b);
}

// The same for the std::pmr containers, under the same rules.
// NOLINTNEXTLINE(bugprone-forward-declaration-namespace): Boost declares a namesake
class memory_resource final : public std::pmr::memory_resource
{
public:
    explicit memory_resource(clp_pool *pool) noexcept : pool_(pool)
    {
    }

    clp_pool *pool() const noexcept
    {
        return pool_;
    }

private:
    void *do_allocate(std::size_t size, std::size_t align) override
    {
        return detail::allocate(pool_, size, align);
    }

    void do_deallocate(void *block, std::size_t, std::size_t) override
    {
        clp_free(pool_, block);
    }

    bool do_is_equal(const std::pmr::memory_resource &other) const noexcept override
    {
#ifdef __cpp_rtti
        const auto *const same_kind = dynamic_cast<const memory_resource *>(&other);
        return same_kind && same_kind->pool_ == pool_;
#else
        return &other == this;
#endif
    }

    clp_pool *pool_;
};

// An ordinary cl::Buffer, or boost::compute::buffer, from clp_buffer_alloc_owned. Its memory is
// freed on `queue` when the last copy dies, which may be on any thread, or after the pool has died.
template <class Buffer = cl::Buffer>
Buffer owned_buffer(clp_pool *pool, cl_command_queue queue, std::size_t size)
{
    return Buffer(detail::new_buffer(clp_buffer_alloc_owned, pool, queue, size),
                  /* retainObject = */ false);
}

// Owns a pooled buffer. It is allocated on a queue and freed on the same one, which it retains, so
// it may die while commands in that queue still use it. With a NULL queue it must be idle by then.
// One thread at a time may change a handle. cl::Kernel::setArg and cl::KernelFunctor take it.
class buffer
{
public:
    buffer() noexcept = default;

    buffer(clp_pool *pool, cl_command_queue queue, std::size_t size)
        : pool_(pool), queue_(queue),
          handle_(detail::new_buffer(clp_buffer_alloc, pool, queue, size)), size_(size)
    {
        if (queue)
            clRetainCommandQueue(queue);
    }

    buffer(buffer &&other) noexcept
    {
        swap(other);
    }

    buffer &operator=(buffer &&other) noexcept
    {
        buffer(std::move(other)).swap(*this);
        return *this;
    }

    ~buffer()
    {
        reset(queue_);
    }

    // Frees the buffer now, on the queue that used it last, and returns what clp_buffer_free did.
    // A wrong queue leaves the handle as it was.
    cl_int reset(cl_command_queue last_user) noexcept
    {
        if (!handle_)
            return CL_SUCCESS;
        const cl_int status = clp_buffer_free(pool_, last_user, handle_);
        // A free that finds a damaged guard fails, but it does free.
        const bool freed = status == CL_SUCCESS || status == CL_INVALID_OPERATION;
        if (freed || last_user == queue_) {
            if (queue_)
                clReleaseCommandQueue(queue_);
            pool_ = nullptr, queue_ = nullptr, handle_ = nullptr, size_ = 0;
        }
        return status;
    }

    // The pool owns this handle: never release it, nor wrap it in something that will.
    cl_mem get() const noexcept
    {
        return handle_;
    }

    // A cl::Buffer with a reference of its own. It may outlive this object, but must not be used
    // then, for its memory has gone back to the pool.
    template <class Buffer = cl::Buffer> Buffer cl_buffer() const
    {
        return Buffer(handle_, /* retainObject = */ true);
    }

    std::size_t size() const noexcept
    {
        return size_;
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    void swap(buffer &other) noexcept
    {
        std::swap(pool_, other.pool_);
        std::swap(queue_, other.queue_);
        std::swap(handle_, other.handle_);
        std::swap(size_, other.size_);
    }

private:
    friend struct detail::buffer_argument;

    clp_pool *pool_ = nullptr;
    cl_command_queue queue_ = nullptr;
    cl_mem handle_ = nullptr;
    std::size_t size_ = 0;
};

struct detail::buffer_argument {
    static std::size_t size(const buffer &)
    {
        return sizeof(cl_mem);
    }

    static const cl_mem *ptr(const buffer &value)
    {
        return &value.handle_;
    }
};

} // namespace clp

// Without this, setArg would pass a clp::buffer's own bytes to the kernel.
namespace cl::detail
{
#ifdef CL_HPP_ // the bindings came first; the old CL/cl.hpp must, as its template is different
template <> struct KernelArgumentHandler<clp::buffer> : clp::detail::buffer_argument {
};
#else
template <typename T, class Enable> struct KernelArgumentHandler;
template <> struct KernelArgumentHandler<clp::buffer, void> : clp::detail::buffer_argument {
};
#endif
} // namespace cl::detail

#endif
