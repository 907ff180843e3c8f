# One GPU and the CPU, in shares that follow their measured throughput.
# Copy this to ~/.config/yokecl/config.yaml, or name it in YOKECL_CONFIG.

# Folders of .icd files, .icd files, or libraries. Containers often have NVIDIA's library
# without an .icd file: add libnvidia-opencl.so.1 to the list there.
drivers: [/etc/OpenCL/vendors]

devices:
  - name: gpu
    match: {type: gpu}
  - name: cpu
    match: {type: cpu}
