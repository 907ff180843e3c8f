# Fixed ratios give fixed cuts, and so the same bytes on every run.

type: gpu       # what the device calls itself; some applications take only a GPU
split: always   # whenever it is safe, even where it does not pay

devices:
  - name: gpu
    match: {type: gpu, platform: "NVIDIA*"}   # globs ignore case
    ratio: 70                                 # 70, 0.7 and 70% all work
  - name: cpu
    match: {type: cpu, index: 0}
    ratio: 30
    memory: auto                              # auto, private or shared

kernels:        # the first entry that matches a kernel's name applies
  - match: "*gemm*"
    ratios: {gpu: 9, cpu: 1}
  - match: legacy_scan
    split: never
