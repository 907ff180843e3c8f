"""OpenCV's filters on a UMat, which runs them through OpenCL, checked against those on a Mat.

Laplacian is left out, because it corrupts the heap on PoCL alone.
"""

import sys

import cv2
import numpy as np

HEIGHT, WIDTH = 243, 328
BOX = np.ones((3, 3), np.uint8)
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
BELL = cv2.getGaussianKernel(7, 1.5)

random = np.random.default_rng(1)
colour = cv2.blur(random.integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8), (3, 3))
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
floats = grey.astype(np.float32)

FILTERS = {
    "GaussianBlur": (grey, lambda image: cv2.GaussianBlur(image, (5, 5), 1.2)),
    "GaussianBlur in colour": (colour, lambda image: cv2.GaussianBlur(image, (9, 9), 2)),
    "blur": (grey, lambda image: cv2.blur(image, (5, 5))),
    "medianBlur": (grey, lambda image: cv2.medianBlur(image, 3)),
    "bilateralFilter": (grey, lambda image: cv2.bilateralFilter(image, 5, 40, 3)),
    "filter2D": (floats, lambda image: cv2.filter2D(image, -1, SHARPEN)),
    "sepFilter2D": (floats, lambda image: cv2.sepFilter2D(image, -1, BELL, BELL)),
    "Sobel": (grey, lambda image: cv2.Sobel(image, cv2.CV_32F, 1, 0)),
    "erode": (grey, lambda image: cv2.erode(image, BOX)),
    "dilate": (colour, lambda image: cv2.dilate(image, BOX, iterations=2)),
    "pyrDown": (grey, cv2.pyrDown),
    "pyrUp": (grey, cv2.pyrUp),
    "resize": (colour, lambda image: cv2.resize(image, (500, 301))),
    "cvtColor": (colour, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)),
    "threshold": (grey, lambda image: cv2.threshold(image, 128, 255, cv2.THRESH_BINARY)[1]),
    "equalizeHist": (grey, cv2.equalizeHist),
}


def main():
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device")
    wrong = [name for name, (image, apply) in FILTERS.items()
             if not np.allclose(apply(cv2.UMat(image)).get(), apply(image), rtol=0, atol=2)]
    if wrong:
        sys.exit("wrong: " + ", ".join(wrong))


if __name__ == "__main__":
    main()
