// An allocator that puts Boost.Compute's containers in a pool.
//
//   clp::compute_scope scope(pool, queue);
//   boost::compute::vector<float, clp::compute_allocator<float>> values(1000, context);
//
// Failures throw as in clpool.hpp.
#ifndef CLPOOL_BOOST_COMPUTE_HPP
#define CLPOOL_BOOST_COMPUTE_HPP

#include <clpool/clpool.hpp>

#include <boost/compute/allocator/buffer_allocator.hpp>
#include <boost/compute/command_queue.hpp>

namespace clp
{

// Boost.Compute makes a container's allocator from a context alone, and this supplies the rest. A
// container takes its pool and queue from the innermost scope of its context on the thread that
// makes it. It may outlive the scope, but not the pool.
class compute_scope
{
public:
    compute_scope(clp_pool *from, boost::compute::command_queue queue)
        : pool_(from), queue_(std::move(queue)), outer_(std::exchange(innermost_, this))
    {
    }

    compute_scope(const compute_scope &) = delete;
    compute_scope &operator=(const compute_scope &) = delete;

    ~compute_scope()
    {
        const compute_scope **link = &innermost_;
        while (*link && *link != this)
            link = &(*link)->outer_;
        if (*link)
            *link = outer_;
    }

private:
    template <class T> friend class compute_allocator;

    static const compute_scope &of(const boost::compute::context &context)
    {
        for (const compute_scope *scope = innermost_; scope; scope = scope->outer_) {
            if (scope->queue_.get_context() == context)
                return *scope;
        }
        throw error(
            CL_INVALID_CONTEXT,
            "this thread has no clp::compute_scope with a queue of the container's context");
    }

    static inline thread_local const compute_scope *innermost_ = nullptr;

    clp_pool *pool_;
    boost::compute::command_queue queue_;
    mutable const compute_scope *outer_;
};

// Memory is freed on the scope's queue, so a container may grow or die while commands in that queue
// still use it. Finish other queues' commands first.
template <class T> class compute_allocator : public boost::compute::buffer_allocator<T>
{
public:
    using pointer = typename boost::compute::buffer_allocator<T>::pointer;

    explicit compute_allocator(const boost::compute::context &context)
        : boost::compute::buffer_allocator<T>(context), pool_(compute_scope::of(context).pool_),
          queue_(compute_scope::of(context).queue_)
    {
    }

    // The block is idle, since a container that is given no queue writes it through a new one.
    pointer allocate(std::size_t count)
    {
        if (count > SIZE_MAX / sizeof(T))
            throw std::bad_array_new_length();
        const std::size_t size = (count ? count : 1) * sizeof(T);
        return pointer(
            boost::compute::buffer(detail::new_buffer(clp_buffer_alloc, pool_, nullptr, size)));
    }

    void deallocate(pointer block, std::size_t) noexcept
    {
        clp_buffer_free(pool_, queue_, block.get_buffer().get());
    }

private:
    clp_pool *pool_;
    boost::compute::command_queue queue_;
};

} // namespace clp

#endif
