// C++17: an owner for a heap, a scoped mapping, and a 4-byte ref that reads like a pointer.
//
//   struct node { int key; clp::ref<node> next; };
//
//   clp::heap heap(pool, 1 << 20);
//   clp::mapping mapped(heap, queue);
//   clp::ref<node> list = mapped.make<node>(7, nullptr);
//   list->next = mapped.make<node>(8, nullptr);
//
// Errors are thrown as in clpool.hpp, so a full heap throws std::bad_alloc.
#ifndef CLPOOL_HEAP_HPP
#define CLPOOL_HEAP_HPP

#include <clpool/clpool.hpp>
#include <clpool/heap.h>

#include <cstdint>

namespace clp
{

namespace detail
{

inline void destroy_heap(clp_heap *heap)
{
    clp_heap_destroy(heap, nullptr);
}

// A mapping, as one thread sees it.
struct heap_scope {
    unsigned char *base;
    std::uint64_t capacity;
    heap_scope *outer;
};

// Exported, so that a program's shared libraries all see the same one.
#if defined(__GNUC__) && !defined(_WIN32)
__attribute__((visibility("default")))
#endif
inline thread_local heap_scope *innermost_scope = nullptr;

inline const heap_scope &current_scope()
{
    if (!innermost_scope)
        throw error(CL_INVALID_OPERATION, "a clp::ref needs a clp::mapping in the calling thread");
    return *innermost_scope;
}

} // namespace detail

// Owns a heap, and converts to its pointer for the C calls. It can be moved but not copied.
class heap : public detail::owner<clp_heap, detail::destroy_heap>
{
public:
    heap() noexcept = default;

    heap(clp_pool *pool, std::size_t capacity)
    {
        cl_int status = CL_SUCCESS;
        adopt(clp_heap_create(pool, capacity, &status));
        detail::check(status);
    }

    void bind(cl_command_queue queue, cl_kernel kernel, cl_uint argument)
    {
        detail::check(clp_heap_bind(get(), queue, kernel, argument));
    }

    void grow(cl_command_queue queue, std::size_t capacity)
    {
        detail::check(clp_heap_grow(get(), queue, capacity));
    }

    clp_heap_stats stats(cl_command_queue queue) const
    {
        clp_heap_stats result{};
        detail::check(clp_heap_get_stats(get(), queue, &result));
        return result;
    }
};

// A clp_ref that converts to and from T *, through the calling thread's innermost mapping. With no
// mapping, it can still be copied, tested and compared with other refs; the rest throws clp::error.
// Like a pointer, it is not initialised by default.
template <class T> class ref
{
    template <class U> using if_converts = std::enable_if_t<std::is_convertible_v<U *, T *>>;

public:
    ref() noexcept = default;

    // A pointer that is neither null nor in the heap throws clp::error.
    ref(T *object) : offset_(object ? offset_of(object) : 0)
    {
    }

    // A base class may lie further on in its object; otherwise the offset stays.
    template <class U, class = if_converts<U>> ref(ref<U> other) : offset_(other.offset())
    {
        if constexpr (std::is_class_v<T> && !std::is_same_v<const U, const T>)
            *this = ref(other.get());
    }

    static ref from_offset(clp_ref offset) noexcept
    {
        ref result;
        result.offset_ = offset;
        return result;
    }

    // What kernels and the C calls take.
    clp_ref offset() const noexcept
    {
        return offset_;
    }

    T *get() const
    {
        if (!offset_)
            return nullptr;
        const detail::heap_scope &scope = detail::current_scope();
        if (offset_ >= scope.capacity)
            throw error(CL_INVALID_VALUE, "the ref is outside the innermost mapped heap");
        return static_cast<T *>(static_cast<void *>(scope.base + offset_));
    }

    // This also gives *, [] and arithmetic, and comparison with pointers.
    operator T *() const
    {
        return get();
    }

    T *operator->() const
    {
        return get();
    }

    explicit operator bool() const noexcept
    {
        return offset_ != 0;
    }

    // Templates, so that they take only refs, and never compete with the pointers' comparisons.
    template <class U, class = std::enable_if_t<std::is_same_v<const U, const T>>>
    bool operator==(ref<U> other) const noexcept
    {
        return offset_ == other.offset();
    }

    template <class U, class = std::enable_if_t<std::is_same_v<const U, const T>>>
    bool operator!=(ref<U> other) const noexcept
    {
        return offset_ != other.offset();
    }

    friend bool operator==(ref a, std::nullptr_t) noexcept
    {
        return !a;
    }

    friend bool operator==(std::nullptr_t, ref a) noexcept
    {
        return !a;
    }

    friend bool operator!=(ref a, std::nullptr_t) noexcept
    {
        return a.offset_ != 0;
    }

    friend bool operator!=(std::nullptr_t, ref a) noexcept
    {
        return a.offset_ != 0;
    }

    ref &operator+=(std::ptrdiff_t count) noexcept
    {
        offset_ += static_cast<clp_ref>(static_cast<std::size_t>(count) * sizeof(T));
        return *this;
    }

    ref &operator-=(std::ptrdiff_t count) noexcept
    {
        return *this += -count;
    }

    ref &operator++() noexcept
    {
        return *this += 1;
    }

    ref &operator--() noexcept
    {
        return *this -= 1;
    }

    ref operator++(int) noexcept
    {
        return std::exchange(*this, ++ref(*this));
    }

    ref operator--(int) noexcept
    {
        return std::exchange(*this, --ref(*this));
    }

private:
    static clp_ref offset_of(const volatile void *object)
    {
        const detail::heap_scope &scope = detail::current_scope();
        const std::uintptr_t offset =
            reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(scope.base);
        if (offset >= scope.capacity)
            throw error(CL_INVALID_VALUE, "the pointer is outside the innermost mapped heap");
        return static_cast<clp_ref>(offset);
    }

    clp_ref offset_;
};

// Maps a heap for as long as it lives, and is its thread's innermost mapping until another is made.
// It must die in the thread that made it.
class mapping
{
public:
    mapping(clp_heap *heap, cl_command_queue queue, cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE)
        : heap_(heap), queue_(queue)
    {
        cl_int status = CL_SUCCESS;
        void *const base = clp_heap_map(heap, queue, flags, &status);
        detail::check(status);
        clp_heap_stats stats{};
        clp_heap_get_stats(heap, queue, &stats); // cannot fail while the heap is mapped
        enter(static_cast<unsigned char *>(base), stats.capacity);
    }

    // Shares a mapping that outlives this one: in another thread, or to make it innermost again.
    explicit mapping(const mapping &shared) noexcept : heap_(shared.heap_), queue_(nullptr)
    {
        enter(shared.scope_.base, shared.scope_.capacity);
    }

    mapping &operator=(const mapping &) = delete;

    ~mapping()
    {
        if (queue_)
            clp_heap_unmap(heap_, queue_);
        leave();
    }

    // Ends the mapping early, and throws if that fails, which the destructor cannot do.
    void unmap()
    {
        if (queue_)
            detail::check(clp_heap_unmap(heap_, queue_));
        queue_ = nullptr;
        leave();
    }

    // Like `new T(arguments...)`, or with braces for an aggregate.
    template <class T, class... Arguments> ref<T> make(Arguments &&...arguments)
    {
        return construct<T>(1, [&](void *place) {
            if constexpr (std::is_constructible_v<T, Arguments...>)
                ::new (place) T(std::forward<Arguments>(arguments)...);
            else
                ::new (place) T{std::forward<Arguments>(arguments)...};
        });
    }

    // Like `new T[count]()`.
    template <class T> ref<T> make_array(std::size_t count)
    {
        if (count > SIZE_MAX / sizeof(T))
            throw std::bad_array_new_length();
        return construct<T>(count ? count : 1, [count](void *place) {
            std::uninitialized_value_construct_n(static_cast<T *>(place), count);
        });
    }

    // Frees an object or an array. No destructor runs, just as when a kernel frees it.
    template <class T> void free(ref<T> object)
    {
        detail::check(clp_heap_free(heap_, object.offset()));
    }

    void free(const void *object)
    {
        const mapping innermost(*this);
        free(ref<const void>(object));
    }

private:
    template <class T, class Build> ref<T> construct(std::size_t count, const Build &build)
    {
        static_assert(!std::is_polymorphic_v<T>, "a device cannot follow a pointer to a vtable");
        cl_int status = CL_SUCCESS;
        const clp_ref offset = clp_heap_alloc(heap_, count * sizeof(T), alignof(T), &status);
        detail::check(status);
        try {
            const mapping innermost(*this); // for the refs that the constructor sets
            build(scope_.base + offset);
        } catch (...) {
            clp_heap_free(heap_, offset);
            throw;
        }
        return ref<T>::from_offset(offset);
    }

    void enter(unsigned char *base, std::uint64_t capacity) noexcept
    {
        scope_ = {base, capacity, detail::innermost_scope};
        detail::innermost_scope = &scope_;
    }

    // Mappings need not end in the reverse of the order in which they began.
    void leave() noexcept
    {
        for (auto **link = &detail::innermost_scope; *link; link = &(*link)->outer) {
            if (*link == &scope_) {
                *link = scope_.outer;
                return;
            }
        }
    }

    clp_heap *heap_;
    cl_command_queue queue_; // null unless this object is to unmap
    detail::heap_scope scope_{};
};

} // namespace clp

#endif
