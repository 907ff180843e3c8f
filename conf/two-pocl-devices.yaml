# Two members on a machine without a GPU. PoCL lists two devices of one thread each with
#
#     export POCL_DEVICES="basic pthread" POCL_MAX_PTHREAD_COUNT=1

drivers: [/etc/OpenCL/vendors/pocl.icd]

devices:
  - name: first
    match: {index: 0}
  - name: second
    match: {index: 1}
    memory: private   # bytes are copied to and from it, as for a GPU
