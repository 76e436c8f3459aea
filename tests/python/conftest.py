import contextlib
import functools

import pyopencl as cl
import pytest


@functools.cache
def context_for(svm):
    return cl.Context(cl.get_platforms()[0].get_devices()[:1])


@pytest.fixture
def context(request):
    """SVM has its own: NVIDIA refuses a buffer in a kernel argument that has held a pointer."""
    return context_for("svm" in request.node.name)


@pytest.fixture
def buffer_queue():
    return cl.CommandQueue(context_for(False))


@pytest.fixture
def queue(context):
    queue = cl.CommandQueue(context)
    yield queue
    queue.finish()


@pytest.fixture
def held_back(context):
    """Commands that enter the queue inside the `with` do not start until it ends."""

    @contextlib.contextmanager
    def hold(queue):
        gate = cl.UserEvent(context)
        cl.enqueue_barrier(queue, wait_for=[gate])
        try:
            yield
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
            queue.finish()

    return hold
