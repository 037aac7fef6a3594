"""Launches kernels through ctypes, for any CPython from 3.9 on: python_stacks.py CUBIN SCENARIO

Each launch is a tag(0, N). Before it, a line stack.N=JSON has Python's own account of the stack.
"""

import ctypes
import itertools
import json
import os
import sys
import threading
import time

RELEASES_THE_GIL = ctypes.CDLL("libcuda.so.1")
HOLDS_THE_GIL = ctypes.PyDLL("libcuda.so.1")
context, module, tag = (ctypes.c_void_p() for _ in range(3))
numbers = itertools.count()
zero = ctypes.c_int()
ANY_LAUNCH = (tag, 1, 1, 1, 1, 1, 1, 0, None, (ctypes.c_void_p * 2)(*[ctypes.addressof(zero)] * 2),
              None)


def stack_from(frame):
    while frame is not None:
        code = frame.f_code
        yield [getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno]
        frame = frame.f_back


def launch(driver=RELEASES_THE_GIL):
    values = [ctypes.c_int(0), ctypes.c_int(next(numbers))]
    slots = (ctypes.c_void_p * 2)(*map(ctypes.addressof, values))
    os.write(1, f"stack.{values[1].value}={json.dumps([*stack_from(sys._getframe(1))])}\n".encode())
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuLaunchKernel(tag, 1, 1, 1, 1, 1, 1, 0, None, slots, None) == 0  # launch


def on_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


class Model:
    def __init__(self):
        launch()

    def größe_中(self):
        yield launch()
        yield from (launch() for _ in range(2))


def kinds():
    launch()
    launch(HOLDS_THE_GIL)
    # Often enough for the interpreter to specialise the calls.
    for _ in range(40):
        model = Model()
    list(model.größe_中())
    sorted(
        [1, 2],
        key=lambda _: id(launch()),
    )
    try:
        raise ValueError
    except ValueError:
        launch()
    finally:
        launch()
    on_a_thread(launch)
    # Each code object is freed, and the next one gets its address.
    for lines in range(0, 1200, 150):
        source = "x = 1\n" * lines + "\n" * lines + "while x: x = launch()"
        exec(compile(source, f"made_{lines:04}_\U0001f600.py", "exec"), {"launch": launch, "x": 1})


def libraries():
    """Calls through code with the file name of each argument."""
    for name in sys.argv[3:]:
        scope = dict(globals())
        source = "def call(): RELEASES_THE_GIL.cuLaunchKernel(*ANY_LAUNCH)"
        exec(compile(source, name, "exec"), scope)
        scope["call"]()  # libraries


def _engine_run_backward(lock):
    lock.acquire()


def backward():
    """As in PyTorch, a worker with its name launches while others wait in that function."""
    def worker():
        set_name = 15
        ctypes.CDLL(None).prctl(set_name, b"pt_autograd_0")
        launch()

    def work_for(locks):
        waiting = (_engine_run_backward.__code__, _engine_run_backward.__code__.co_firstlineno + 1)
        while len(locks) != sum((frame.f_code, frame.f_lineno) == waiting
                                for frame in sys._current_frames().values()):
            time.sleep(0.001)
        # By now a thread that waits has given up the GIL in acquire().
        time.sleep(0.01)
        on_a_thread(worker)
        on_a_thread(launch)
        for lock in locks:
            lock.release()

    def start_pass(threads):
        locks = [threading.Lock() for _ in range(threads)]
        for lock in locks:
            lock.acquire()
        threading.Thread(target=work_for, args=(locks,)).start()
        for lock in locks[1:]:
            threading.Thread(target=_engine_run_backward, args=(lock,)).start()
        return locks[0]

    on_a_thread(worker)
    _engine_run_backward(start_pass(1))  # first pass
    _engine_run_backward(start_pass(1))  # second pass
    _engine_run_backward(start_pass(2))


def daemons():
    """They are still launching while Python ends."""
    def loop():
        launch()
        started.release()
        while True:
            RELEASES_THE_GIL.cuLaunchKernel(*ANY_LAUNCH)

    started = threading.Semaphore(0)
    for _ in range(3):
        threading.Thread(target=loop, daemon=True).start()
        started.acquire()


assert RELEASES_THE_GIL.cuInit(0) == 0
assert RELEASES_THE_GIL.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert RELEASES_THE_GIL.cuCtxSetCurrent(context) == 0
assert RELEASES_THE_GIL.cuModuleLoad(ctypes.byref(module), sys.argv[1].encode()) == 0
assert RELEASES_THE_GIL.cuModuleGetFunction(ctypes.byref(tag), module, b"tag") == 0
globals()[sys.argv[2]]()
