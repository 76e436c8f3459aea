"""An OpenCV pipeline on UMat. Usage: umat.py [ROUNDS [SIDE]]"""

import hashlib
import os
import sys
import time

os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:")  # by default it takes only a GPU

import cv2  # noqa: E402
import numpy as np  # noqa: E402

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
side = int(sys.argv[2]) if len(sys.argv) > 2 else 256
assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
frame = cv2.UMat(np.random.default_rng(1).integers(0, 256, (side, side, 3), dtype=np.uint8))


def edges(image, level):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    detail = cv2.absdiff(grey, cv2.blur(grey, (3, 3)))
    return cv2.threshold(detail, level, 255, cv2.THRESH_BINARY)[1].get()


digest = hashlib.sha256(edges(frame, 0).tobytes())
began = time.perf_counter()
for i in range(rounds):
    digest.update(edges(frame, i % 64)[::16].tobytes())
print(f"seconds: {time.perf_counter() - began}", file=sys.stderr)
print(digest.hexdigest())
